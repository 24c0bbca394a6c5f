import { OneTimeCodes, RateLimit, Tokens } from '@farhand/identity';
import { IsString, MaxLength } from 'class-validator';
import { IsClientId } from '../operations/input.js';
import { type Call, Operation, Operations } from '../operations/operation.js';
import { IssuedView, issuedView } from '../tokens/token-shapes.js';

class Enrolment {
  @MaxLength(200) @IsString() code!: string;
  @IsClientId() client_id!: string;
}

@Operations('anyone')
export class EnrolmentController {
  private readonly failures = new RateLimit('wrong pairing codes', 20, 15 * 60);

  constructor(
    private readonly codes: OneTimeCodes,
    private readonly tokens: Tokens,
  ) {}

  @Operation({
    action: 'runner.enrol',
    route: 'POST pairing/enroll',
    summary: "Trade a pairing code for a runner token. The code's own client id, if it has one, replaces yours.",
    input: Enrolment,
    output: IssuedView,
  })
  async enrol({ input, address, subject }: Call<Enrolment>): Promise<IssuedView> {
    await this.failures.take(address);
    const { code, user } = await this.codes.spend('pairing', input.code);
    await this.failures.giveBack(address);
    subject.by = { name: user.username, credentialId: code.id, address };
    const issued = await this.tokens.issue(user, { kind: 'runner', clientId: code.clientId ?? input.client_id });
    return issuedView(issued, user.username, subject);
  }
}
