import { connect } from 'node:net';
import type { Client } from 'pg';
import type { DataSource, QueryRunner } from 'typeorm';
import { PATIENCE_MS } from './driver.js';

/** A cancel has two seconds to take effect, so the driver's own limit is reached only if PostgreSQL has gone silent. */
const OVERDUE_MS = 2 * PATIENCE_MS - 2000;
const CANCEL_REQUEST = 80877102;

/** What PostgreSQL gave the connection at its start, which node-postgres keeps and does not declare. */
type Cancellable = Client & { processID: number; secretKey: number };

/**
 * Has PostgreSQL cancel a statement that takes too long, which would otherwise hold its locks and commit after its
 * caller had been told of a failure. `statement_timeout` belongs to a session, and behind PgBouncer there is none.
 */
export function cancelOverdueStatements(source: DataSource): void {
  const timers = new WeakMap<QueryRunner, NodeJS.Timeout>();
  source.subscribers.push({
    beforeQuery({ queryRunner }) {
      const giveUp = async (): Promise<void> => cancel((await queryRunner.connect()) as Cancellable);
      clearTimeout(timers.get(queryRunner));
      timers.set(
        queryRunner,
        setTimeout(() => void giveUp(), OVERDUE_MS),
      );
    },
    afterQuery: ({ queryRunner }) => clearTimeout(timers.get(queryRunner)),
  });
}

/** The request travels on a connection of its own, and gets no answer. */
function cancel({ host, port, processID, secretKey }: Cancellable): void {
  const request = Buffer.alloc(16);
  [request.length, CANCEL_REQUEST, processID, secretKey].forEach((word, at) => request.writeInt32BE(word, 4 * at));
  const socket = host.startsWith('/') ? connect(`${host}/.s.PGSQL.${port}`) : connect(port, host);
  const hangUp = (): void => void socket.destroy();
  socket.setTimeout(PATIENCE_MS, hangUp).on('error', hangUp).resume().write(request);
}
