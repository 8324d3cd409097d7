import {linkTo} from "./address.js";
import {hasToken} from "./client.js";
import {box, tag} from "./dom.js";
import {notice} from "./parts.js";
import {sentence} from "./words.js";

/**
 * @param {string} id
 * @param {string} label
 * @param {Record<string, string>} attributes Of its one field.
 * @param {string} action
 */
function form(id, label, attributes, action) {
  const texts = {"aria-label": label, placeholder: label};
  const input = tag("input", {...attributes, ...texts, required: "", autocomplete: "off"});
  return tag("form", {id, "data-key": id}, input, box("button.primary", action));
}

/** @param {string} refusal */
function signIn(refusal) {
  const exposed = "This connection is not encrypted, so the token can be read on its way. " +
    "Prefer the HTTPS address, or kubectl port-forward.";
  return notice(
    "Sign in",
    box("p", "Paste a Kubernetes token, such as one from ", box("code", "kubectl create token ACCOUNT"),
      ". You will see what it is allowed to read. It is kept until this tab closes."),
    // It has no name, so that not even a form that was sent by mistake could put it into an address.
    form("sign-in", "Token", {type: "password", pattern: "\\s*[!-~]+\\s*"}, "Sign in"),
    hasToken() && tag("p.refusal", {role: "alert"}, `The token was refused, or has expired. (${refusal})`),
    !window.isSecureContext && box("p.refusal", exposed)
  );
}

/**
 * @param {import("./client.js").Failure} failure
 * @returns {Content}
 */
export function failureView({status, message}) {
  const said = box("p", sentence(message));
  if (status === 401) return signIn(message);
  if (status === 403) {
    return notice("Not allowed", said, box("p", "If this token is for one namespace, name it."),
      form("choose-namespace", "Namespace", {spellcheck: "false"}, "Show it"));
  }
  if (status === 400 || status === 404) {
    const title = status === 404 ? "Not found" : "This address is wrong";
    return notice(title, said, box("p", tag("a", {href: linkTo("workloads")}, "See all workloads")));
  }
  return notice(status === 0 ? "No connection" : "Not available", said, box("p", "This page keeps trying."));
}
