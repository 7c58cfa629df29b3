// The dialog in which a user corrects one sentence.

import { sendRequest } from "./api.js";
import { createElement, detectTextDirection, getElement, showError } from "./dom.js";

const WARNING_MESSAGES = {
  too_short: "The translation is short, and may omit something.",
  unseen_words: "Most of these words were not in the training text.",
  repetition: "The model repeated itself, and the repetition was removed.",
  added_number: "The model wrote a number that is not in the source. Check every quantity.",
  estimated_position: "Check the position of numbers, names and other copied text.",
};

export function listWarningMessages(sentence) {
  const messages = sentence.warnings.map((warning) => WARNING_MESSAGES[warning] ?? warning.replaceAll("_", " "));
  return sentence.doubtful && !messages.length ? ["The model has low confidence in this translation."] : messages;
}

/** Open the dialog for `sentence`, and call `onSaved` once the server has stored its correction. */
export function openEditor(sentence, direction, onSaved) {
  const dialog = getElement("editor");
  const correction = getElement("correction");
  Object.assign(getElement("editor-source"), {
    textContent: sentence.source,
    lang: direction.source,
    dir: detectTextDirection(sentence.source),
  });
  Object.assign(correction, { value: sentence.translation, lang: direction.target });
  correction.oninput = () => (correction.dir = detectTextDirection(correction.value));
  correction.oninput();
  const items = listWarningMessages(sentence).map((message) => createElement("li", { textContent: message }));
  getElement("editor-warnings").replaceChildren(...items);
  showError("editor-error", null);
  getElement("cancel").onclick = () => dialog.close();
  getElement("editor-form").onsubmit = async (event) => {
    event.preventDefault();
    getElement("save").disabled = true;
    try {
      await sendRequest("suggest", { ...direction, q: sentence.source, s: correction.value });
      dialog.close();
      onSaved();
    } catch (error) {
      showError("editor-error", error);
    } finally {
      getElement("save").disabled = false;
    }
  };
  dialog.showModal();
}
