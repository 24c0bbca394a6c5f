// An in-toto statement (https://github.com/in-toto/attestation) in a DSSE envelope (https://github.com/secure-systems-lab/dsse).
import { type KeyObject, createHash, createPublicKey, sign, verify } from 'node:crypto';
import { z } from 'zod';
import { DomainError } from './errors/domain-error.js';

export const NOTES_REF = 'refs/notes/farhand';
export const STATEMENT_KEY_PATH = '.well-known/farhand-statement-key.pem';

const PAYLOAD_TYPE = 'application/vnd.in-toto+json';
const STATEMENT_TYPE = 'https://in-toto.io/Statement/v1';
const PREDICATE_TYPE = 'urn:farhand:accepted-revision:v1';

export const AcceptedRevision = z.object({
  session: z.string(),
  revision: z.int(),
  /** The commit against which the work was judged. */
  base: z.string().optional(),
  verdict: z.enum(['proven', 'unproven', 'failed']),
  reasons: z.array(z.string()),
  checks: z.array(z.object({ name: z.string(), result: z.string() })),
  failingBefore: z.array(z.string()),
  testsChanged: z.array(
    z.object({ check: z.string(), tests: z.array(z.string()), count: z.int(), confirmedBy: z.string().optional() }),
  ),
  checksChanged: z.array(z.object({ name: z.string(), confirmedBy: z.string().optional() })),
  acceptedBy: z.string(),
  acceptedAt: z.iso.datetime(),
});
export type AcceptedRevision = z.infer<typeof AcceptedRevision>;

const Statement = z.object({
  _type: z.literal(STATEMENT_TYPE),
  subject: z.tuple([z.object({ name: z.string(), digest: z.object({ gitTree: z.string() }) })]),
  predicateType: z.literal(PREDICATE_TYPE),
  predicate: AcceptedRevision,
});

const Envelope = z.object({
  payloadType: z.string(),
  payload: z.string(),
  signatures: z.array(z.object({ keyid: z.string().optional(), sig: z.string() })).min(1),
});

/** The text of the note for a commit that has this tree. */
export function signStatement(tree: string, predicate: AcceptedRevision, privateKey: KeyObject): string {
  const statement: z.infer<typeof Statement> = {
    _type: STATEMENT_TYPE,
    subject: [{ name: '.', digest: { gitTree: tree } }],
    predicateType: PREDICATE_TYPE,
    predicate,
  };
  const payload = Buffer.from(JSON.stringify(statement));
  const sig = sign(null, signedBytes(PAYLOAD_TYPE, payload), privateKey).toString('base64');
  const signatures = [{ keyid: keyIdOf(createPublicKey(privateKey)), sig }];
  return `${JSON.stringify({ payloadType: PAYLOAD_TYPE, payload: payload.toString('base64'), signatures })}\n`;
}

/** What a note says of a tree. Rejects with the reason unless that key signed it, for that tree. */
export function verifyStatement(note: string, tree: string, publicKey: KeyObject): AcceptedRevision {
  const envelope = parsed(Envelope, note);
  if (!envelope) throw invalid('The statement has been altered: the note is not a DSSE envelope.');
  const payload = Buffer.from(envelope.payload, 'base64');
  const bytes = signedBytes(envelope.payloadType, payload);
  const { signatures } = envelope;
  if (!signatures.some(({ sig }) => verify(null, bytes, publicKey, Buffer.from(sig, 'base64')))) {
    // The id is not signed, so it only chooses between two refusals.
    throw signatures.some(({ keyid }) => keyid === keyIdOf(publicKey))
      ? invalid('The statement has been altered: its signature does not match it.')
      : invalid('The statement was signed with another key.', "Check that the key is that server's.");
  }
  const statement = envelope.payloadType === PAYLOAD_TYPE ? parsed(Statement, payload.toString()) : undefined;
  if (!statement) throw invalid('The statement is of a kind that this version does not know.', 'Upgrade Farhand.');
  const { gitTree } = statement.subject[0].digest;
  if (gitTree !== tree)
    throw invalid(`The tree differs: the statement is about ${gitTree}, and the commit has ${tree}.`);
  return statement.predicate;
}

function keyIdOf(publicKey: KeyObject): string {
  return createHash('sha256')
    .update(publicKey.export({ type: 'spki', format: 'der' }))
    .digest('hex');
}

/** DSSE's pre-authentication encoding. */
function signedBytes(type: string, payload: Buffer): Buffer {
  return Buffer.concat([Buffer.from(`DSSEv1 ${Buffer.byteLength(type)} ${type} ${payload.length} `), payload]);
}

function parsed<Schema extends z.ZodType>(schema: Schema, json: string): z.output<Schema> | undefined {
  try {
    return schema.parse(JSON.parse(json));
  } catch {
    return undefined;
  }
}

function invalid(cause: string, next = 'Have the work accepted and delivered again.'): DomainError {
  return new DomainError('statement_invalid', cause, next);
}
