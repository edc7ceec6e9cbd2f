// The "Try it" page.

import { post, refusal } from "./api.js";
import { element, visible, words } from "./text.js";

const form = document.getElementById("chat");
const log = document.getElementById("log");
const record = document.getElementById("record");
const { team, principal, tenant, text, send } = form.elements;

function add(node) {
  log.querySelector("[data-empty]")?.remove();
  log.append(node);
  log.scrollTop = log.scrollHeight;
  return node;
}

// EventSource cannot POST.
async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (unread + chunk.value).split("\n");
    unread = lines.pop();
    for (const line of lines) if (line.startsWith("data: ")) yield JSON.parse(line.slice(6));
  }
}

function showStep(event, steps) {
  const name = `${event.type} ${event.key ?? event.agent}`;
  const what = event.key
    ? element("a", { href: `/ledger?${new URLSearchParams({ key: event.key })}`, target: "_blank" }, element("code", {}, event.key))
    : element("b", {}, event.agent ?? "");
  const status = event.status ?? "started";
  const badge = element("span", { class: "badge", "data-tone": status }, words(status));
  const line = element("p", { class: "step" }, event.type === "effect" ? "Effect " : "Delegated to ", what, " ", badge);
  if (event.text === "duplicate") line.append(" a duplicate, so not sent again");
  if (steps.has(name)) steps.get(name).replaceWith(line);
  else add(line);
  if (["started", "recorded"].includes(status)) steps.set(name, line);
  else steps.delete(name);
}

function ask({ operation_id: id, text: question, payload_hash }) {
  const buttons = element("div", { class: "buttons" });
  for (const [label, agreed] of [["Yes", true], ["No", false]]) {
    const button = buttons.appendChild(element("button", { type: "button" }, label));
    button.addEventListener("click", async () => {
      buttons.inert = true;
      const body = JSON.stringify({ payload_hash, principal: principal.value.trim(), agreed });
      const response = await post(`/v1/operations/${encodeURIComponent(id)}/confirm`, body).catch(() => null);
      buttons.inert = false;
      if (response?.ok) buttons.replaceWith(element("p", { class: "label" }, `You said ${label.toLowerCase()}`));
      else add(element("p", { class: "note bad" }, response ? await refusal(response) : "No answer came. It is safe to press again."));
    });
  }
  add(element("p", { class: "bubble text" }, question));
  add(buttons);
}

async function follow(response) {
  const steps = new Map();
  let draft, turn;
  for await (const event of events(response)) {
    if (event.detail) return add(element("p", { class: "note bad" }, event.detail));
    if (event.type === "text") {
      if (!draft || event.turn !== turn) draft = add(element("p", { class: "bubble text" }));
      turn = event.turn;
      draft.append(visible(event.text));
      log.scrollTop = log.scrollHeight;
    } else if (event.type === "discard" || event.type === "reply") {
      draft?.remove();
      draft = null;
    } else {
      draft = null;
      showStep(event, steps);
    }
    if (event.type === "reply") {
      const { model_calls: calls, usd } = event.reply.usage;
      const cost = usd === null ? "" : ` · $${usd.toFixed(4)}`;
      if (event.text) add(element("p", { class: "bubble text" }, event.text));
      event.reply.confirmations.forEach(ask);
      return add(element("p", { class: "label" }, `${words(event.status)} · ${calls} model call${calls === 1 ? "" : "s"}${cost}`));
    }
  }
  throw new Error("The stream ended before the reply.");
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const said = text.value;
  if (send.disabled || !said.trim()) return;
  const [name, id] = [encodeURIComponent(team.value.trim()), form.dataset.conversation];
  const bubble = add(element("p", { class: "bubble theirs text" }, said));
  text.value = "";
  send.disabled = true;
  log.ariaBusy = "true";
  try {
    const body = JSON.stringify({ text: said, principal: principal.value.trim() || null, tenant: tenant.value.trim() || null });
    const response = await post(`/v1/teams/${name}/conversations/${id}/messages`, body, "text/event-stream");
    if (response.ok) {
      // A conversation keeps the team, principal and tenant that it began with.
      team.readOnly = principal.readOnly = tenant.readOnly = true;
      record.href = `/conversations/${name}/${id}`;
      if (tenant.value.trim()) record.search = new URLSearchParams({ tenant: tenant.value.trim() });
      record.hidden = false;
      await follow(response);
    } else {
      add(element("p", { class: "note bad" }, await refusal(response)));
      bubble.remove();
      text.value ||= said;
    }
  } catch {
    add(element("p", { class: "note warn" }, "The connection was lost. The message was not sent again; if it arrived, its reply will be under Conversations."));
  }
  send.disabled = false;
  log.ariaBusy = "false";
  text.focus();
});

text.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  form.requestSubmit();
});
