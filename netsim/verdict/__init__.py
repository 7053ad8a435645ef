"""Whether a run is covert. docs/covertness.md gives the argument, and these files follow it in order.

plans, pool     the plans that a policy makes, and the bits that each carries
opponent        a strategy hears plans again, silent and sending
gaps            how well it tells the two apart
assessment      the rule about bits
fitting, search the back-off that each plan needs, and the least shift at which the rule holds
designer        all of that before a run
judging         from findings to the verdict
"""
