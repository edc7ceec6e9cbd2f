// What a screen may show, from events that arrive late, twice or out of order.
// It is the twin of remit/ledger/reducer.py, and the same test vectors hold both.

const NEXT = new Map([
  [null, ["proposed"]],
  ["proposed", ["approved", "rejected"]],
  ["approved", ["started"]],
  ["started", ["succeeded", "failed", "unknown"]],
  ["unknown", ["reconciled_success", "reconciled_failure"]],
]);

// Equal for two values that are equal as JSON, whatever the order of their keys.
function fingerprint(value) {
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(fingerprint)}]`;
  return `{${Object.keys(value).sort().map((key) => `${JSON.stringify(key)}:${fingerprint(value[key])}`)}}`;
}

export class Reducer {
  #tracks = new Map();

  apply(event) {
    const { operation_id: id, seq, type } = event ?? {};
    if (typeof id !== "string" || !id || !Number.isInteger(seq) || seq < 1 || typeof type !== "string") {
      throw new TypeError("An event needs an operation_id, a seq of 1 or more, and a type.");
    }
    if (!this.#tracks.has(id)) this.#tracks.set(id, { events: new Map(), reached: 0, state: null, conflicted: false });
    const track = this.#tracks.get(id);
    if (track.conflicted) return;

    // Consumed events stay, or a late rival for their seq would pass unnoticed.
    const content = fingerprint(event);
    if (!track.events.has(seq)) track.events.set(seq, { type, content });
    track.conflicted = track.events.get(seq).content !== content;
    while (!track.conflicted && track.events.has(track.reached + 1)) {
      const following = track.events.get(++track.reached).type;
      track.conflicted = !NEXT.get(track.state)?.includes(following);
      track.state = following;
    }
  }

  view(id) {
    const track = this.#tracks.get(id);
    if (!track || track.conflicted) return { state: null, waiting_for: null, conflicted: Boolean(track) };
    const gap = track.events.size > track.reached;
    return { state: track.state, waiting_for: gap ? track.reached + 1 : null, conflicted: false };
  }
}
