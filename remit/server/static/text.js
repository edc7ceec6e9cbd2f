// Everything that the scripts put on a page goes through here, and so is text and never markup.

const UNSAFE = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

export const visible = (text) => text.replace(UNSAFE, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);

export const words = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

export function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children.map((child) => (typeof child === "string" ? visible(child) : child)));
  return made;
}

const MOMENT = { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" };

function left(milliseconds) {
  const minutes = Math.floor(milliseconds / 60_000);
  if (milliseconds <= 0) return "Expired";
  if (minutes < 1) return "Under a minute left";
  if (minutes < 60) return `${minutes} min left`;
  return minutes < 2880 ? `${Math.floor(minutes / 60)} h ${minutes % 60} min left` : `${Math.floor(minutes / 1440)} days left`;
}

export function showTimes() {
  for (const time of document.querySelectorAll("time:not([title])")) {
    const at = new Date(time.dateTime);
    const year = at.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
    const second = time.closest(".trail, .attempts") ? "2-digit" : undefined;
    time.title = time.textContent;
    time.textContent = at.toLocaleString(undefined, { ...MOMENT, year, second });
  }
  for (const clock of document.querySelectorAll("[data-expires]")) {
    const remaining = new Date(clock.dataset.expires) - Date.now();
    clock.textContent = left(remaining);
    clock.classList.toggle("urgent", remaining < 15 * 60_000);
  }
}
