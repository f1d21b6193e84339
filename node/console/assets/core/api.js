// Calls the node's API.

/** Where the session's key is stored. Other ports of this host get its cookie, but cannot read this. */
export const SESSION_KEY = "millrace session";

export class ApiError extends Error {
  /** @param {number} status 0 if there was no reply @param {Failure} failure */
  constructor(status, { cause, remedy }) {
    super(cause);
    this.status = status;
    this.remedy = remedy;
  }
}

/**
 * Keeps every digit of a BIGINT or DECIMAL, in a form that JSON.stringify() writes back as it was.
 * @type {(key: string, value: unknown, context?: {source: string}) => unknown}
 */
const keepDigits = (_key, value, context) =>
  typeof value === "number" && context && context.source !== String(value) ? JSON.rawJSON(context.source) : value;

/**
 * `exact` is for replies that hold users' rows. A refused session raises the event "signed-out" on the window.
 * @type {(method: string, path: string, options?: {body?: object, exact?: boolean}) => Promise<any>}
 */
export async function request(method, path, { body, exact } = {}) {
  let response;
  let text;
  try {
    response = await fetch(`api/v1${path}`, {
      method,
      headers: {
        "X-Millrace-Console": localStorage.getItem(SESSION_KEY) ?? "",
        ...(body && { "Content-Type": "application/json" }),
      },
      body: body && JSON.stringify(body),
    });
    text = await response.text();
  } catch {
    throw new ApiError(0, { cause: "The node does not answer.", remedy: "Check that it runs and can be reached." });
  }
  // A proxy's error page is not JSON.
  const isJson = response.headers.get("Content-Type")?.startsWith("application/json");
  const reply = isJson ? JSON.parse(text, exact ? keepDigits : undefined) : null;
  if (response.ok) return reply;
  if (response.status === 401 && path !== "/session") dispatchEvent(new Event("signed-out"));
  throw new ApiError(response.status, reply?.error ?? { cause: `The reply has status ${response.status}.` });
}

/** @type {(path: string) => Promise<any>} */
export const get = (path) => request("GET", path);
/** @type {(path: string, body?: object) => Promise<any>} */
export const post = (path, body = {}) => request("POST", path, { body });
/** @type {(path: string, body: object) => Promise<any>} */
export const put = (path, body) => request("PUT", path, { body });
/** @type {(path: string) => Promise<any>} */
export const remove = (path) => request("DELETE", path);

/**
 * A template tag that escapes each value: at`/jobs/${name}`.
 * @type {(parts: TemplateStringsArray, ...values: (string | number)[]) => string}
 */
export const at = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));
