// Asks for the node's token.

import { h } from "../core/dom.js";
import { signIn } from "../core/session.js";
import { form } from "../ui/buttons.js";
import { field } from "../ui/inputs.js";
import { helpText } from "../ui/widgets.js";

export const brand = () =>
  h("p.brand", h("img", { src: "console/icon.svg", alt: "", width: 26, height: 26 }), "Millrace");

/** @type {(signedIn: (session: Session) => void) => HTMLElement} */
export function signInPage(signedIn) {
  document.title = "Sign in · Millrace";
  const token = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const help = helpText("It is in the node's `token_file`: by default, `token` in its state folder.");
  const submit = async () => signedIn(await signIn(token.value));
  return h(
    "main.sign-in",
    h("div.card", brand(), h("h1", "Sign in"), form(field("Token", token, help), "Sign in", submit)),
  );
}
