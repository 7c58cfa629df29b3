// Requests to the server, with the API key that the user has entered in this tab.

const KEY_ITEM = "lowmt-api-key";

export class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export function getApiKey() {
  return sessionStorage.getItem(KEY_ITEM);
}

export function setApiKey(key) {
  sessionStorage.setItem(KEY_ITEM, key);
}

/** Send `body` (an object, a FormData, or nothing for a GET) to `path`, and return the parsed response. */
export async function sendRequest(path, body, signal) {
  const headers = getApiKey() ? { Authorization: `Bearer ${getApiKey()}` } : {};
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  let response, result;
  try {
    response = await fetch(path, { method: body ? "POST" : "GET", headers, body, signal });
    result = await response.json();
  } catch {
    throw new ApiError("The server does not respond. Check that it is running, and try again.", response?.status);
  }
  if (!response.ok) throw new ApiError(result.error, response.status);
  return result;
}
