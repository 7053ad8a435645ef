"""`inspect`, `replay` and `iq`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from netsim.cli import options
from netsim.cli.output import say, show, show_json
from netsim.errors import InputError


def inspect(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder that --trace wrote.", show_default=False)],
    replication: Annotated[int | None, Option(help="Look only at this replication.")] = None,
    slot: Annotated[int | None, Option(help="Tell this slot, phase by phase.")] = None,
    message: Annotated[int | None, Option(help="Tell this queued message, slot by slot.")] = None,
    flow: Annotated[int | None, Option(help="The flow of that message, if there are several.")] = None,
    where: Annotated[
        str | None, Option(help='List slots: outage, detected, false alarm, or "sent and sinr_db < 0".')
    ] = None,
    html: Annotated[Path | None, Option(help="Write the viewer to this new file.")] = None,
    limit: Annotated[int, Option(min=0, help="How many slots to list.")] = 20,
    as_json: options.Json = False,
) -> None:
    """Look into a trace: a summary, a list of slots, one slot, or one message."""
    from netsim.trace import report
    from netsim.trace.html import write_html
    from netsim.trace.reader import read_trace

    trace = read_trace(folder)
    if not trace.complete:
        say(report.INCOMPLETE, "yellow", stderr=True)
    numbers = {number for part in trace.manifest.parts for number in part.replications}
    if flow is not None and message is None:
        raise InputError(
            f'--flow goes with --message. To list slots of a flow, write --where "flow = {flow} and outage".'
        )
    if message is not None:
        if (slot, where, html) != (None, None, None) or (replication is None and len(numbers) > 1):
            raise InputError(
                f"--message needs --replication, and no --slot, --where or --html. {folder} holds {trace.span()}."
            )
        told = trace.message(min(numbers, default=0) if replication is None else replication, message, flow)
        show_json(told.to_dict()) if as_json else show(report.message_report(told))
    elif html is not None:
        selection = write_html(trace, html, where, replication, slot)
        show_json({"file": html, "selection": selection}) if as_json else say(f"Wrote {html}. {selection}")
    elif slot is not None:
        if where is not None or (replication is None and len(numbers) > 1):
            raise InputError(f"--slot needs --replication, and no --where. {folder} holds {trace.span()}.")
        view = trace.slot(min(numbers, default=0) if replication is None else replication, slot)
        show_json(view.to_dict()) if as_json else show(report.slot_report(view))
    elif where is not None or replication is not None:
        keys = trace.find(where, replication)
        views = trace.views(keys[:limit])
        listed = {"matches": len(keys), "slots": [view.to_dict() for view in views] if as_json else []}
        show_json(listed) if as_json else show(report.listing_report(views, len(keys), len(trace)))
    else:
        show_json(report.summary_of(trace)) if as_json else show(report.summary_report(trace))


def replay(
    scenario: options.ScenarioName,
    replication: Annotated[int, Option(help="The replication's number, from 0.", show_default=False)],
    slot: Annotated[int, Option(help="The slot's number, from 0.", show_default=False)],
    policy: options.Policy = None,
    warden: options.Warden = None,
    design_against: options.DesignAgainst = None,
    replications: Annotated[int | None, Option(help="The run's; it changes nothing in the slot.")] = None,
    slots: options.Slots = None,
    seed: options.Seed = 0,
    settings: options.Settings = None,
    as_json: options.Json = False,
) -> None:
    """Rebuild one slot of a run that was not traced. Give the run's own options."""
    from netsim.running.replay import replay
    from netsim.trace.report import slot_report

    if (Path(scenario) / "manifest.json").is_file():
        raise InputError(f"{scenario} is a trace. Look into it with `netsim inspect`, or give replay the scenario.")
    for name, number, count in (("replication", replication, replications), ("slot", slot, slots)):
        if count is not None and number >= count:
            raise InputError(f"--{name} {number}: a run with --{name}s {count} has only 0 to {count - 1}.")
    resolved = options.resolve(scenario, settings, policy, warden, design_against)
    view = replay(resolved, replication, slot, design_against=design_against or None, slots=slots, seed=seed)
    show_json(view.to_dict()) if as_json else show(slot_report(view))


def iq(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder that --trace wrote.", show_default=False)],
    replication: Annotated[int, Option(help="The replication's number, from 0.", show_default=False)],
    slot: Annotated[int, Option(help="The slot's number, from 0.", show_default=False)],
    out: Annotated[Path, Option(help="The new folder to write.", show_default=False)],
) -> None:
    """Write a traced slot as SigMF recordings: what each node sends, and what each hears."""
    from netsim.radio.iq import iq

    names = [path.stem for path in iq(folder, replication, slot, out)]
    say(f"Wrote {len(names):,} recordings in {out}: {', '.join(names[:20])}{', ...' * (len(names) > 20)}.")
