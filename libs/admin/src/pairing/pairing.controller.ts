import { type OneTimeCode, OneTimeCodes, type User, Users } from '@farhand/identity';
import { DomainError, clip } from '@farhand/protocol';
import { z } from 'zod';
import { IsClientId, IsLine, IsWholeNumber, MayBeLeftOut } from '../operations/input.js';
import { ListOf, type Listed, PageQuery, Time, listed, timeOf } from '../operations/listing.js';
import { type Call, Operation, Operations } from '../operations/operation.js';

class PairingTerms {
  @MayBeLeftOut() @IsClientId() client_id?: string;
  @MayBeLeftOut() @IsWholeNumber(1, 1440) expires_in_minutes = 15;
}

class NewPairing extends PairingTerms {
  @IsLine(80) username!: string;
}

const CodeView = z.object({ id: z.string(), username: z.string(), client_id: z.string().nullable(), expires_at: Time });
type CodeView = z.infer<typeof CodeView>;

const IssuedCode = CodeView.extend({ code: z.string().describe('For farhand connect --code. Shown only this once.') });
type IssuedCode = z.infer<typeof IssuedCode>;

@Operations('admin')
export class PairingController {
  constructor(
    private readonly codes: OneTimeCodes,
    private readonly users: Users,
  ) {}

  @Operation({
    action: 'pairing_code.list',
    route: 'GET pairing-codes',
    summary: 'Pairing codes that can still be used, newest first.',
    input: PageQuery,
    output: ListOf(CodeView),
  })
  async list({ input }: Call<PageQuery>): Promise<Listed<CodeView>> {
    const page = await this.codes.list('pairing', input);
    const nameOf = await this.users.namesOf(page.rows.map(({ userId }) => userId));
    return listed(page, (code) => view(code, nameOf(code.userId)));
  }

  @Operation({
    action: 'pairing_code.create',
    route: 'POST pairing-codes',
    summary: "A code that enrols one runner as the user's.",
    input: NewPairing,
    output: IssuedCode,
  })
  async create(call: Call<NewPairing>): Promise<IssuedCode> {
    return issue(this.codes, await this.users.named(call.input.username), call);
  }

  @Operation({
    action: 'pairing_code.withdraw',
    route: 'DELETE pairing-codes/:id',
    summary: 'Withdraw an unused code.',
  })
  async withdraw({ params: { id } }: Call<undefined, 'id'>): Promise<void> {
    if (await this.codes.withdraw('pairing', id)) return;
    const cause = id.startsWith('wc_pair_')
      ? 'That is a code, not its id.'
      : `No unused code has the id ${clip(id, 40)}.`;
    throw new DomainError('not_found', cause, 'The list of pairing codes shows their ids.');
  }
}

@Operations('account')
export class OwnPairingController {
  constructor(
    private readonly codes: OneTimeCodes,
    private readonly users: Users,
  ) {}

  @Operation({
    action: 'account.pairing_code.create',
    route: 'POST pairing-codes',
    summary: 'A code that enrols one runner as yours.',
    input: PairingTerms,
    output: IssuedCode,
  })
  async create(call: Call<PairingTerms>): Promise<IssuedCode> {
    if (call.credential.expiresAt !== undefined) {
      const cause = 'Your token expires, and a paired runner would outlast it.';
      throw new DomainError('permission_denied', cause, 'Issue yourself a runner token, or ask an admin for a code.');
    }
    return issue(this.codes, await this.users.named(call.credential.principal.name), call);
  }
}

async function issue(codes: OneTimeCodes, user: User, { input, subject }: Call<PairingTerms>): Promise<IssuedCode> {
  const { code, secret } = await codes.issue('pairing', user, input.expires_in_minutes * 60_000, input.client_id);
  Object.assign(subject, { target: code.id, detail: `for ${user.username}` });
  return { ...view(code, user.username), code: secret };
}

function view({ id, clientId, expiresAt }: OneTimeCode, username: string): CodeView {
  return { id, username, client_id: clientId, expires_at: timeOf(expiresAt) };
}
