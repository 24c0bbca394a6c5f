import { DomainError } from '@farhand/protocol';

const FULL = /^(SQLITE_FULL|53100)$/;
/** PostgreSQL's classes for a lost connection, a statement out of time and a server that is going down, and the network's own errors. */
const AWAY =
  /^(08...|57P0.|57014|53300|25P03|ECONNREFUSED|ECONNRESET|EPIPE|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|SQLITE_(BUSY|IOERR))$/;
/** What node-postgres and TypeORM say, with no code, of the same. */
const AWAY_IN_WORDS =
  /Connection terminated|timeout exceeded when|Query read timeout|not queryable|runner already released|queue of writes/;
const DEADLOCK = '40P01';
/** A NUL, or a number that is out of range or is none, in a value that a caller chose. */
const UNSTORABLE = /^(22021|22003|22P02)$/;

/** For `.catch()` on a write that can be done without. Any other failure stands. */
export function ifDiskFull(error: unknown): void {
  if (databaseFault(error, false)?.kind !== 'disk_full') throw error;
}

/** What to tell a caller of an error that is the database's circumstances, and not a bug. */
export function databaseFault(error: unknown, stateChanged: false | null): DomainError | undefined {
  if (!(error instanceof Error)) return undefined;
  const { code = '', syscall } = error as NodeJS.ErrnoException;
  if (FULL.test(code))
    return new DomainError('disk_full', "The disk of the server's database is full.", 'Tell an admin, then retry.', {
      stateChanged,
    });
  if (UNSTORABLE.test(code))
    return new DomainError(
      'invalid_arguments',
      'A value holds a NUL character or a number out of range.',
      'Correct it.',
      { stateChanged },
    );
  const isDeadlock = code === DEADLOCK;
  if (!isDeadlock && syscall !== 'connect' && !AWAY.test(code) && !AWAY_IN_WORDS.test(error.message)) return undefined;
  const next = `${stateChanged === false ? 'Retry shortly' : 'Shortly, look whether the call took effect'}. If it lasts, tell an admin.`;
  const cause = isDeadlock ? 'A write gave way to another in the database.' : 'The server cannot reach its database.';
  return new DomainError('service_unavailable', cause, next, { stateChanged });
}
