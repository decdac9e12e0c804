// Requests to the server.
import { learnNames, withNames } from "../model/names.js";
import { queryOf } from "../model/route.js";
import { Signal } from "../model/signal.js";
import { token } from "./token.js";

export class ApiError extends Error {
  /** @param {{code: string, message: string, field?: string, op?: number, offset?: number, taken?: number}} error */
  constructor(error) {
    const message = withNames(error.message);
    super(message.charAt(0).toUpperCase() + message.slice(1));
    this.code = error.code;
    /** @type {typeof error & {actual?: unknown}} */
    this.details = error;
  }
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
/** @param {unknown} error @param {string} code */
export const hasCode = (error, code) => error instanceof ApiError && error.code === code;
/** The banner explains these errors, so a view can go on showing what it has. @param {unknown} error */
export const isDisconnected = (error) => hasCode(error, "offline") || hasCode(error, "token");
/** @param {unknown} error @returns {any} What someone else has put in place of what was expected, or undefined. */
export const actualOf = (error) =>
  error instanceof ApiError && error.code === "conflict" ? error.details.actual : undefined;

/** Whether some request is overdue, as when the program has stopped in a debugger. @type {Signal<boolean>} */
export const stalled = new Signal();
let overdue = 0;

let clock = 0;
/** A count that tells whether a read was asked for after a write was answered. */
export const tick = () => ++clock;

/** The `schema` of the tables that the page knows, and how to read them again. The store sets both. */
export const known = { schema: 0, catchUp: async () => {} };

/** @param {string} route @param {RequestInit} init @returns {Promise<any>} The answer, with `asked`. */
async function request(route, init) {
  const asked = tick();
  let late = false;
  const timer = setTimeout(() => {
    late = true;
    overdue++;
    stalled.emit(true);
  }, 1500);
  let answer;
  try {
    const headers = { Authorization: `Bearer ${token()}` };
    const response = await fetch(`api/v1/${route}`, { ...init, headers, cache: "no-store" });
    answer = await response.json();
  } catch {
    const doubt = init.body ? ", so this may not have been saved" : "";
    throw new ApiError({ code: "offline", message: `the server does not answer${doubt}` });
  } finally {
    clearTimeout(timer);
    if (late) {
      overdue--;
      stalled.emit(overdue > 0);
    }
  }
  learnNames(answer.names);
  // Values make sense only with their fields, and an answer may overtake the event that tells of new ones.
  if (answer.schema > known.schema && !route.startsWith("tables?")) await known.catchUp();
  if (answer.error?.code === "token")
    throw new ApiError({ code: "token", message: "the page is locked until it is given the server’s address" });
  if (answer.error) throw new ApiError(answer.error);
  answer.asked = asked;
  return answer;
}

/** @param {string} route @param {Record<string, unknown>} [query] @param {AbortSignal} [signal] */
export const get = (route, query = {}, signal = undefined) => request(`${route}?${queryOf(query)}`, { signal });

/** @param {string} route @param {Record<string, unknown>} body */
export const post = (route, body) => request(route, { method: "POST", body: JSON.stringify(body) });
