"""`train` and `export`."""

import dataclasses
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from netsim.cli import options
from netsim.cli.output import say, show, show_json


def train(
    scenario: options.ScenarioName,
    out: Annotated[Path, Option(help="The folder to write; it runs as a policy.", show_default=False)],
    seconds: Annotated[float | None, Option(help="Train this much longer. Default: 60.")] = None,
    updates: Annotated[int | None, Option(help="Train this many more updates.")] = None,
    warden: Annotated[
        list[str] | None, Option(help="A strategy to train against; repeat it for several. Default: the scenario's.")
    ] = None,
    design_against: options.DesignAgainst = None,
    preset: Annotated[str | None, Option(help="shared (default), or paper for its Algorithm 1.")] = None,
    varied: Annotated[bool, Option("--varied", help="Also vary nodes, warden layouts and constants.")] = False,
    by_hop: Annotated[bool, Option("--by-hop", help="Pick a jamming power for each hop.")] = False,
    discount: Annotated[float | None, Option(help="Replaces the preset's discount.")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with the training in --out.")] = False,
    start_from: Annotated[str | None, Option("--from", help="Fine-tune rlrs or a trained folder.")] = None,
    device: Annotated[str, Option(help="cpu or cuda.")] = "cpu",
    seed: Annotated[int | None, Option(help="Fixes every random draw. Default: 0.")] = None,
    settings: options.Settings = None,
    as_json: options.Json = False,
) -> None:
    """Train relays with MADDPG. Ctrl-C stops and keeps the work."""

    from netsim_agents.training.train import train

    only = warden[0] if warden and len(warden) == 1 else None
    training = train(
        options.resolve(scenario, settings, warden=only),
        out,
        warden=only or warden or None,
        design_against=design_against or None,
        seconds=seconds,
        updates=updates,
        preset=preset,
        varied=varied or None,
        by_hop=by_hop or None,
        discount=discount,
        resume=resume,
        start_from=start_from,
        device=device,
        seed=seed,
        progress=True,
    )
    best, last = training.best, training.curve[-1] if training.curve else None
    if as_json:
        done = {"folder": out, "interrupted": training.interrupted, "updates": training.updates}
        show_json({**done, "best": best and dict(best), "last": last and dict(last)})
    else:
        how = "Stopped" if training.interrupted else "Trained"
        say(f"{how} after {training.updates:,} updates in {training.seconds:.0f} s.")
        if best:
            say(
                f"Kept the actors of update {best.updates:,}: {best.covert_rate:.3f} bit/s/Hz on held-out slots, "
                f"from {training.curve[0].covert_rate:.3f} at the start. The curve is in {out / 'curve.png'}."
            )
        say(
            f"Use them with --policy {out}, or train on with --resume."
            if training.updates
            else "Nothing was learnt yet."
        )
    for note in training.notes:
        say(f"Note: {note}", "yellow", stderr=True)
    if training.interrupted:
        raise Exit(130)


def export(
    policy: Annotated[str, Argument(help="rlrs, or a trained folder.", show_default=False)],
    out: Annotated[Path, Option(help="The folder to write.")] = Path("exported"),
    scenario: Annotated[str, Option(help="The scenario to calibrate and measure on.")] = "paper",
    prune: Annotated[float, Option(help="Share of hidden units that the pruned actor loses.")] = 0.25,
    replications: options.Replications = 2000,
    slots: Annotated[int, Option(help="Slots in each replication.")] = 20,
    seed: options.Seed = 0,
    settings: options.Settings = None,
    as_json: options.Json = False,
) -> None:
    """Write the actor as ONNX: whole, pruned and in int8."""
    from netsim.terminal import make_table
    from netsim_agents.export.export import export

    resolved = options.resolve(scenario, settings)
    files = export(policy, out, scenario=resolved, prune=prune, replications=replications, slots=slots, seed=seed)
    if as_json:
        return show_json([dataclasses.asdict(file) for file in files])
    rows = [
        (
            file.path,
            f"{file.size_bytes:,}",
            f"{file.decision_s * 1e6:.1f}",
            f"{file.covert_rate:.3f}",
            f"{file.rate_lost:z.1%}",
        )
        for file in files
    ]
    show(make_table(["file", "bytes", "µs a decision", "covert rate", "rate lost"], rows))
    say(f"Run one with --policy {files[-1].path}")
