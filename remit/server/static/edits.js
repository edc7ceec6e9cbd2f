// The edit form: what has changed, shown before it is sent.

import { element } from "./text.js";

// Values stay as JSON text from field to request. Parsing them would round a whole number past 2^53.
const asJson = (field, text) => ("text" in field.dataset ? JSON.stringify(text) : text.trim());

function changes(form) {
  return [...form.querySelectorAll("[data-argument]")]
    .map((field) => ({ field, before: asJson(field, field.defaultValue), after: asJson(field, field.value) }))
    .filter(({ before, after }) => before !== after);
}

function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

export const changedJson = (form) => `{${changes(form).map(({ field, after }) => `${field.dataset.argument}:${after}`)}}`;

export function showChanges(form) {
  const changed = changes(form);
  const rows = changed.map(({ field, before, after }) => {
    const now = isJson(after) ? element("ins", {}, after) : element("span", { class: "urgent" }, "needs a JSON value, such as 4500");
    const name = element("dt", {}, JSON.parse(field.dataset.argument));
    return element("div", {}, name, element("dd", {}, element("del", {}, before), " ", now));
  });
  const list = form.querySelector("[data-changes]");
  list.replaceChildren(...rows);
  list.hidden = !rows.length;
  form.querySelector("button").disabled = !rows.length || !changed.every(({ after }) => isJson(after));
}
