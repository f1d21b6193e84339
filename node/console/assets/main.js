// Starts the console: the sign-in, or else the frame with the page that the address names.

import { h, replace } from "./core/dom.js";
import { resumeSession } from "./core/session.js";
import { signInPage } from "./pages/sign_in.js";
import { shell } from "./shell.js";
import { closeDialogs, inform } from "./ui/dialogs.js";
import { errorNotice } from "./ui/notices.js";

const app = /** @type {HTMLElement} */ (document.getElementById("app"));
let shown = new AbortController();

/** @type {(session: Session | null) => void} */
function show(session) {
  shown.abort();
  shown = new AbortController();
  closeDialogs();
  replace(app, session ? shell(session, shown.signal) : signInPage(show));
  if (!session) app.querySelector("input")?.focus();
}

const isSignedOut = () => app.querySelector(".sign-in") !== null;

function start() {
  resumeSession().then(show, (error) => replace(app, h("main", errorNotice(error, start))));
}

document.documentElement.dataset.theme = localStorage.getItem("millrace theme") ?? "";
addEventListener("hashchange", closeDialogs);
addEventListener("signed-out", () => isSignedOut() || show(null));
addEventListener("failed", (event) => {
  if (!isSignedOut()) inform("That did not work", errorNotice(/** @type {CustomEvent} */ (event).detail));
});
start();
