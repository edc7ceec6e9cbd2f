"""From Temporal to the rest: model turns, tool calls and effects. Each activity is safe to repeat."""
