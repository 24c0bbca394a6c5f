import { isDistinctive } from './distinctive.js';
import { rule } from './rule-set.js';

const LOOPBACK = /^(?:(?:.*\.)?localhost|127\.[\d.]+|0\.0\.0\.0|\[::1?\])$/i;
/** A name with no dot, such as a container's, or one that is reserved for examples. */
const NO_REAL_HOST = /^[^.]*$|(?:^|\.)(?:example(?:\.\w+)?|test|invalid|local)$/i;
const PLACEHOLDER = /^[$%:<[{]|[<>{}[\]]|\*\*|\.\.\.|^x+$/i;
const NAMES_A_PASSWORD = /^[a-z_-]*(?:pass|pwd|secret|token|key|change|example|test)[a-z_-]*\d{0,4}$/i;

const seesConnectionString = rule('database-connection-string');

/** Whether a URL's password is someone's, and not one from a manual or for a service on this machine. */
export function isRealPassword(user: string, password: string, address: string): boolean {
  const host = address.replace(/:\d*$/, '');
  if (LOOPBACK.test(host) || password === user) return false;
  if (PLACEHOLDER.test(password) || NAMES_A_PASSWORD.test(password)) return false;
  if (NO_REAL_HOST.test(host) && !isDistinctive(password)) return false;
  // The rule knows three schemes, and what it says of a password holds for any.
  return seesConnectionString(`postgres://user:${password}@host`);
}
