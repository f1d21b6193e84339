// Signing in and out. The token is sent once and kept nowhere.

import { ApiError, get, post, remove, SESSION_KEY } from "./api.js";

/** @type {(token: string) => Promise<Session>} */
export async function signIn(token) {
  const session = await post("/session", { token });
  localStorage.setItem(SESSION_KEY, session.key);
  return session;
}

/** @type {() => Promise<Session | null>} */
export async function resumeSession() {
  try {
    return localStorage.getItem(SESSION_KEY) ? await get("/session") : null;
  } catch (error) {
    if (error instanceof ApiError && [401, 403].includes(error.status)) return null;
    throw error;
  }
}

/** Loads the page anew, so that nothing that was typed stays in it. */
export async function signOut() {
  await remove("/session");
  localStorage.removeItem(SESSION_KEY);
  location.reload();
}
