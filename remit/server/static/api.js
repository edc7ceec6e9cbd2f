const csrf = document.querySelector("meta[name=csrf]").content;

export const post = (url, body, accept = "application/json") =>
  fetch(url, { method: "POST", body, headers: { accept, "content-type": "application/json", "x-csrf-token": csrf } });

/** The server's own explanation of a refusal. Throws if the answer is not the server's, such as a proxy's page. */
export async function refusal(response) {
  if (response.status === 401) return "You are signed out, so nothing was done. Reload the page to sign in.";
  return (await response.json()).detail;
}
