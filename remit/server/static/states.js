// Shows each operation on the page as the reducer sees it. Nothing else sets a state, not even an action's answer.

import { Reducer } from "./reducer.js";
import { visible } from "./text.js";

const LABELS = JSON.parse(document.body.dataset.states);
const VERDICTS = { approved: "Approved", rejected: "Rejected", reconciled_success: "Settled", reconciled_failure: "Settled" };
// Who an unsettled operation waits for, and the states in which that can still be so.
const WAITS = { awaiting_confirmation: ["proposed"], pending: ["started", "unknown"] };
const reducer = new Reducer();
const verdicts = new Map();
// What has become of a settled operation, such as being undone. No event says so: it comes with the page.
const since = new Map();

const shown = (id) => document.querySelectorAll(`[data-operation="${CSS.escape(id)}"]`);

function apply(event) {
  reducer.apply(event);
  const known = verdicts.get(event.operation_id);
  if (Object.hasOwn(VERDICTS, event.type) && event.actor && event.seq > (known?.seq ?? 0)) {
    verdicts.set(event.operation_id, event);
  }
}

function paint(root) {
  const id = root.dataset.operation;
  const { state, waiting_for: gap, conflicted } = reducer.view(id);
  if (WAITS[since.get(id)]?.includes(state) === false && !gap) since.delete(id);
  const trusted = !conflicted && !gap;
  const view = conflicted ? "conflict" : gap ? "waiting" : since.get(id) in WAITS ? since.get(id) : state;
  root.dataset.view = view;
  for (const badge of root.querySelectorAll("[data-badge]")) {
    badge.dataset.tone = conflicted ? "clash" : (trusted && since.get(id)) || view;
    badge.textContent = conflicted ? "Conflicting records" : gap ? `Waiting for event ${gap}` : LABELS[since.get(id) ?? state];
  }
  for (const part of root.querySelectorAll("[data-when]")) {
    part.hidden = !part.dataset.when.split(" ").some((wanted) => wanted === view || (wanted === "trusted" && trusted));
  }
  const line = root.querySelector("[data-decided]");
  const verdict = verdicts.get(id);
  if (!line) return;
  line.hidden = !verdict || !trusted || state === "unknown" || since.has(id);
  if (verdict) line.textContent = visible(`${VERDICTS[verdict.type]} by ${verdict.actor}. ${verdict.reason ?? ""}`);
}

/** Take the events that the server wrote into a page: this one, or a newer copy of it. */
export function absorb(page) {
  for (const root of page.querySelectorAll("[data-events]")) {
    JSON.parse(root.dataset.events).forEach(apply);
    if (root.dataset.since) since.set(root.dataset.operation, root.dataset.since);
    else since.delete(root.dataset.operation);
  }
}

export const paintAll = () => document.querySelectorAll("[data-operation]").forEach(paint);

export function receive(event) {
  const roots = shown(event.operation_id);
  if (roots.length) apply(event);
  roots.forEach(paint);
}
