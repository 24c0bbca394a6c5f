import { Audit, type AuditEntry, type AuditFilter, OUTCOMES, type Outcome } from '@farhand/audit';
import { StreamableFile, applyDecorators } from '@nestjs/common';
import { IsISO8601, IsIn, Matches } from 'class-validator';
import { stringify } from 'csv-stringify/sync';
import { Readable } from 'node:stream';
import { z } from 'zod';
import { Folded, FromText, IsLine, IsWholeNumber, MayBeLeftOut } from '../operations/input.js';
import { ListOf, type Listed, Time, listed, timeOf } from '../operations/listing.js';
import { type Call, Operation, Operations } from '../operations/operation.js';

const EXPORT_BATCH = 1000;
const MEDIA_TYPES = { csv: 'text/csv', jsonl: 'application/jsonl' };

// A time without a zone would be read in the server's, which the caller cannot know.
const MOMENT = /^\d{4}-\d\d-\d\d(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d))?$/;
const AS_MOMENT = { message: '$property must be a UTC day (2030-01-31) or a time with its zone (2030-01-31T09:00Z)' };
const IsMoment = (): PropertyDecorator =>
  applyDecorators(Matches(MOMENT, AS_MOMENT), IsISO8601({ strict: true }, AS_MOMENT));

class Filters {
  @MayBeLeftOut() @Folded() @IsLine(80) actor?: string;
  @MayBeLeftOut() @IsLine(80) credential_id?: string;
  @MayBeLeftOut() @IsLine(80) action?: string;
  @MayBeLeftOut() @IsIn(OUTCOMES) outcome?: Outcome;
  @MayBeLeftOut() @IsLine(160) project?: string;
  @MayBeLeftOut() @IsLine(500) target?: string;
  @MayBeLeftOut() @IsMoment() since?: string;
  @MayBeLeftOut() @IsMoment() until?: string;
}

class AuditQuery extends Filters {
  @MayBeLeftOut() @FromText(Number) @IsWholeNumber(1, 200) limit = 50;
  @MayBeLeftOut() @IsLine(1000) cursor?: string;
}

class ExportQuery extends Filters {
  @MayBeLeftOut() @IsIn(Object.keys(MEDIA_TYPES)) format: keyof typeof MEDIA_TYPES = 'csv';
}

const Text = z.string().nullable();
const EntryView = z.object({
  id: z.int(),
  at: Time,
  actor: Text,
  credential_id: Text.describe('The id of the token or the OAuth grant.'),
  address: Text,
  action: z.string(),
  outcome: z.enum(OUTCOMES),
  error_kind: Text,
  project: Text,
  session_id: Text,
  target: Text,
  detail: Text,
});
type EntryView = z.infer<typeof EntryView>;

@Operations('admin')
export class AuditController {
  constructor(private readonly audit: Audit) {}

  @Operation({
    action: 'audit.list',
    route: 'GET audit',
    summary: 'The audit, newest first. Filters match exactly; since is inclusive and until is not.',
    input: AuditQuery,
    output: ListOf(EntryView),
  })
  async list({ input }: Call<AuditQuery>): Promise<Listed<EntryView>> {
    return listed(await this.audit.list(filterOf(input), input), view);
  }

  @Operation({
    action: 'audit.actions',
    route: 'GET audit/actions',
    summary: 'The actions that the audit holds.',
    output: z.object({ actions: z.array(z.string()) }),
  })
  async actions(): Promise<{ actions: string[] }> {
    return { actions: await this.audit.actions() };
  }

  @Operation({
    action: 'audit.export',
    route: 'GET audit/export',
    summary: 'Every entry that matches, as CSV or JSON Lines.',
    input: ExportQuery,
    output: Object.values(MEDIA_TYPES),
  })
  export({ input, subject }: Call<ExportQuery>): Promise<StreamableFile> {
    subject.detail = JSON.stringify(input);
    const type = `${MEDIA_TYPES[input.format]}; charset=utf-8`;
    const text = Readable.from(this.batches(input), { objectMode: false });
    return Promise.resolve(
      new StreamableFile(text, { type, disposition: `attachment; filename="audit.${input.format}"` }),
    );
  }

  private async *batches(query: ExportQuery): AsyncGenerator<string> {
    const columns = Object.keys(EntryView.shape);
    let cursor: string | undefined;
    do {
      const page = listed(await this.audit.list(filterOf(query), { limit: EXPORT_BATCH, cursor }), view);
      const isFirst = cursor === undefined;
      yield query.format === 'csv'
        ? stringify(page.items, { columns, header: isFirst, bom: isFirst, escape_formulas: true })
        : page.items.map((entry) => `${JSON.stringify(entry)}\n`).join('');
      cursor = page.next_cursor;
    } while (cursor !== undefined);
  }
}

function filterOf({ actor, credential_id, action, outcome, project, target, since, until }: Filters): AuditFilter {
  const [from, to] = [since, until].map((moment) => (moment === undefined ? undefined : Date.parse(moment)));
  return { actor, credentialId: credential_id, action, outcome, project, target, since: from, until: to };
}

function view(entry: AuditEntry): EntryView {
  const { id, at, actor, credentialId, address, action, outcome, errorKind, project, sessionId, target, detail } =
    entry;
  const who = { actor, credential_id: credentialId, address };
  return {
    id,
    at: timeOf(at),
    ...who,
    action,
    outcome,
    error_kind: errorKind,
    project,
    session_id: sessionId,
    target,
    detail,
  };
}
