import { column } from '@farhand/database';
import { createHash } from 'node:crypto';
import {
  type MigrationInterface,
  type QueryRunner,
  Table,
  TableColumn,
  type TableColumnOptions,
  type TableOptions,
} from 'typeorm';

const key = (name: string): TableColumnOptions => column.text(name, { isPrimary: true });
const texts = (...names: string[]): TableColumnOptions[] => names.map((name) => column.text(name));
const optional = (...names: string[]): TableColumnOptions[] =>
  names.map((name) => column.text(name, { isNullable: true }));

const TABLES: TableOptions[] = [
  {
    name: 'revisions',
    columns: [
      key('id'),
      ...texts('projectKey', 'sessionId', 'fingerprint', 'changes', 'evidence'),
      ...optional('summary', 'destination', 'madeBy'),
      column.integer('number'),
      column.time('createdAt'),
    ],
    indices: [{ name: 'revisions_order', columnNames: ['sessionId', 'number'], isUnique: true }],
  },
  { name: 'revision_texts', columns: [key('sessionId'), key('key'), column.json('body')] },
  {
    name: 'review_comments',
    columns: [
      key('id'),
      ...texts('sessionId', 'authorId', 'author', 'place', 'text'),
      ...optional('messageId'),
      column.integer('revision'),
      column.time('createdAt'),
    ],
    indices: [{ name: 'review_comments_session', columnNames: ['sessionId'] }],
  },
  {
    name: 'deliveries',
    columns: [
      key('id'),
      column.text('sessionId'),
      ...optional('dueOn', 'principal', 'problem', 'notSecret', 'order', 'progress'),
      column.boolean('isKnown'),
    ],
    indices: [
      { name: 'deliveries_session', columnNames: ['sessionId'] },
      { name: 'deliveries_due', columnNames: ['dueOn'] },
    ],
  },
  { name: 'statement_keys', columns: [column.integer('id', { isPrimary: true }), column.text('privateKey')] },
];

const ADDED: [table: string, TableColumnOptions][] = [
  ['review_decisions', column.integer('revision', { isNullable: true })],
  ['review_decisions', column.json('leftOut', { default: "'[]'" })],
  ['review_requests', column.integer('revision', { default: 0 })],
  ['review_requests', column.boolean('isAnnounced', { default: true })],
];

const NO_EVIDENCE = {
  acceptance: { state: 'needs_evidence', reason_codes: ['evidence_not_kept'] },
  ...{ blocking_reasons: [], notes: [], checks: [], departures: [] },
};

interface Source {
  id: string;
  projectKey: string;
  sessionId: string;
  fingerprint: string;
  at: number | string;
}

interface Sealed {
  changes: string;
  sections: string;
  truncated: boolean | number;
}

interface Accepted extends Source {
  reviewer: string;
  branch: string | null;
  commit: string | null;
}

export class Revisions1798200000020 implements MigrationInterface {
  async up(schema: QueryRunner): Promise<void> {
    for (const table of TABLES) await schema.createTable(new Table(table));
    for (const [table, added] of ADDED) await schema.addColumn(table, new TableColumn(added));

    const accepted = (await schema.query(
      `SELECT d."id", s."projectKey", d."sessionId", d."fingerprint", d."decidedAt" AS "at", d."reviewer", d."branch", d."commit"
       FROM "review_decisions" d JOIN "sessions" s ON s."id" = d."sessionId" WHERE d."verdict" = 'accepted'`,
    )) as Accepted[];
    await makeRevisions(schema, accepted);
    for (const table of ['review_decisions', 'review_requests']) {
      const same = `FROM "revisions" r WHERE r."sessionId" = "${table}"."sessionId" AND r."fingerprint" = "${table}"."fingerprint"`;
      await schema.query(
        `UPDATE "${table}" SET "revision" = (SELECT max(r."number") ${same}) WHERE EXISTS (SELECT 1 ${same})`,
      );
    }
    for (const { id, sessionId, reviewer: by, at, branch, commit } of accepted) {
      const progress = commit && JSON.stringify({ state: 'done', by, at: Number(at), branch, commit });
      await insert(schema, 'deliveries', { id, sessionId, isKnown: true, progress });
    }
    await schema.dropColumns('review_decisions', ['branch', 'commit']);
    await schema.dropTable('sealed_diffs');
  }

  /** It gives back the tables, and not what they held. */
  async down(schema: QueryRunner): Promise<void> {
    for (const { name } of TABLES) await schema.dropTable(name);
    for (const [table, { name }] of ADDED) await schema.dropColumn(table, name);
    await schema.addColumns(
      'review_decisions',
      optional('branch', 'commit').map((options) => new TableColumn(options)),
    );
    const columns = [
      key('id'),
      ...texts('projectKey', 'sessionId', 'baseline', 'fingerprint', 'changes', 'sections'),
      column.boolean('truncated'),
      column.time('sealedAt'),
    ];
    await schema.createTable(
      new Table({
        name: 'sealed_diffs',
        columns,
        indices: [{ name: 'sealed_diffs_session', columnNames: ['sessionId'] }],
      }),
    );
  }
}

/** Work could be accepted without a finish. Its revision lists no files, and the accepted patch has them. */
async function makeRevisions(schema: QueryRunner, accepted: Source[]): Promise<void> {
  const sealed = (await schema.query(
    'SELECT "id", "projectKey", "sessionId", "fingerprint", "sealedAt" AS "at" FROM "sealed_diffs"',
  )) as Source[];
  const sources = new Map(
    [...accepted, ...sealed].map((source) => [`${source.sessionId} ${source.fingerprint}`, source]),
  );
  const counts = new Map<string, number>();
  for (const { id, projectKey, sessionId, fingerprint, at } of [...sources.values()].sort(
    (a, b) => Number(a.at) - Number(b.at),
  )) {
    const number = (counts.get(sessionId) ?? 0) + 1;
    counts.set(sessionId, number);
    const diff = await schema.manager
      .createQueryBuilder()
      .select('*')
      .from('sealed_diffs', 'd')
      .where('"id" = :id', { id })
      .getRawOne<Sealed>();
    const changes = diff
      ? await moveTexts(schema, sessionId, diff)
      : { files: [], total: 0, additions: 0, deletions: 0 };
    await insert(schema, 'revisions', {
      ...{ id, projectKey, sessionId, fingerprint, number, createdAt: Number(at) },
      changes: JSON.stringify({ ...changes, secretFiles: 0 }),
      evidence: JSON.stringify(NO_EVIDENCE),
    });
  }
}

/** Returns the changes, with a key for each file. */
async function moveTexts(schema: QueryRunner, sessionId: string, diff: Sealed): Promise<object> {
  const changes = JSON.parse(diff.changes) as { files: { path: string }[] };
  const sections = JSON.parse(diff.sections) as { path: string; text: string }[];
  const byPath = new Map(sections.map(({ path, text }) => [path, text]));
  const files: object[] = [];
  for (const file of changes.files) {
    const text = byPath.get(file.path);
    const body = JSON.stringify({ diff: text, isCut: Boolean(diff.truncated) && file.path === sections.at(-1)?.path });
    const key = createHash('sha256')
      .update(JSON.stringify(file) + body)
      .digest('base64url')
      .slice(0, 22);
    if (text !== undefined) await insert(schema, 'revision_texts', { sessionId, key, body });
    files.push({ ...file, key });
  }
  return { ...changes, files };
}

/** It goes around the entities, which later versions may change. */
async function insert(schema: QueryRunner, table: string, row: Record<string, unknown>): Promise<void> {
  const names = Object.keys(row);
  const slots = names.map((name, at) => schema.connection.driver.createParameter(name, at));
  await schema.query(
    `INSERT INTO "${table}" ("${names.join('", "')}") VALUES (${slots.join(', ')}) ON CONFLICT DO NOTHING`,
    Object.values(row),
  );
}
