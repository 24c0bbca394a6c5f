import { looksRandom } from './distinctive.js';
import { rule } from './rule-set.js';
import { isRealPassword } from './url-passwords.js';

/**
 * A kind of credential. Its opening is no secret and stays readable. That lets one fast search find the few places
 * worth judging, and lets a stream hold back only what follows an opening.
 */
export interface Shape {
  kind: string;
  /** It has no capturing group, looks neither ahead nor behind, and its alternatives end alike. */
  opening: RegExp;
  beginsWord?: true;
  /** Matches all that may belong to the credential, and as much of one as has arrived. Its first group, if any, is the secret part. */
  body: RegExp;
  /** The rule of Secretlint's that judges it, if there is one. */
  ruleName?: string;
  isCredential: (opening: string, body: string) => boolean;
}

/** No opening is longer. */
export const MAX_OPENING_LENGTH = 128;

const ALPHANUMERIC = /[A-Za-z\d]{0,200}/y;
const WORD = /[\w-]{0,300}/y;
const DOTTED = /[\w.-]{0,300}/y;
const CROSSED_OUT = /^[\d._-]{0,16}(?:[x0][._-]?)+$/i;

function judged(kind: string, ruleName: string, opening: RegExp, body: RegExp, after = ''): Shape {
  const sees = rule(ruleName);
  return {
    kind,
    ruleName,
    opening,
    body,
    isCredential: (start, rest) => rest.length >= 16 && sees(start + rest + after) && !CROSSED_OUT.test(rest),
  };
}

/** For a prefix that the rule set does not know. What follows must be long, and look drawn at random. */
function prefixed(kind: string, opening: RegExp, body: RegExp, minLength: number): Shape {
  return { kind, opening, body, isCredential: (_, rest) => rest.length >= minLength && looksRandom(rest) };
}

const sendGridKey = judged('SendGrid key', 'sendgrid', /SG\./, DOTTED);
const slackToken = judged('Slack token', 'slack', /xox[abopr]-|xapp-/, WORD);

export const SHAPES: readonly Shape[] = [
  judged('GitHub token', 'github', /gh[pousr]_/, ALPHANUMERIC),
  judged('GitHub token', 'github', /github_pat_/, /\w{0,200}/y),
  // With underscores it would be one of npm's own variables.
  judged('npm token', 'npm', /npm_/, ALPHANUMERIC),
  judged('AWS key id', 'aws', /A[KS]IA/, ALPHANUMERIC),
  // The rule wants a word to end there, which a key that ends in "/" or "+" does not give it.
  judged(
    'AWS secret key',
    'aws',
    /(?:SECRET|[Ss]ecret)_?(?:ACCESS|[Aa]ccess)_?(?:KEY|[Kk]ey)["']?[ \t]{0,20}(?::|=>?)[ \t]{0,20}["']?/,
    /[A-Za-z\d/+=]{0,200}/y,
    '"x',
  ),
  // The rule would also take `xoxb-your-token-goes-here`.
  { ...slackToken, isCredential: (start, rest) => /\d{6}/.test(rest) && slackToken.isCredential(start, rest) },
  judged('Slack webhook', 'slack', /https:\/\/hooks\.slack\.com\/services\//, /[A-Za-z\d/]{0,200}/y),
  judged('Anthropic key', 'anthropic', /sk-ant-api0\d-/, WORD),
  judged('OpenAI key', 'openai', /sk-(?:proj|svcacct|admin)-/, WORD),
  judged('Linear key', 'linear', /lin_api_/, ALPHANUMERIC),
  // The rule allows one hyphen, and a real key may have several.
  {
    ...sendGridKey,
    isCredential: (start, rest) => sendGridKey.isCredential(start, rest.replace(/\.$/, '').replaceAll('-', '_')),
  },
  judged('Shopify token', 'shopify', /shp(?:pa|ca|at|ss)_/, ALPHANUMERIC),
  judged('1Password token', '1password', /ops_/, /[A-Za-z\d+/=]{0,1400}/y),
  {
    kind: 'password in a URL',
    ruleName: 'database-connection-string',
    opening: /:\/\/[\w.%+~-]{0,100}:/,
    // No white space, quote or separator, but bytes past ASCII are allowed.
    body: /([^\0- /@"'`]{0,200})(?:@[\w.:[\]-]{0,100})?/y,
    isCredential(start, rest) {
      if (!rest.includes('@')) return false;
      const [password = '', address = ''] = rest.split('@');
      return address !== '' && isRealPassword(start.slice('://'.length, -1), password, address);
    },
  },
  prefixed('Farhand token', /wc_(?:pat|admin|agent|acct|pair|invite|cookie|oat|ort|oac|csec)_/, WORD, 32),
  // Many words end in these letters.
  { ...prefixed('API key', /sk-/, WORD, 32), beginsWord: true },
  prefixed('Stripe key', /[rs]k_live_|whsec_/, ALPHANUMERIC, 20),
  prefixed('GitLab token', /gl(?:pat|rt|dt)-/, DOTTED, 20),
  prefixed('Google API key', /AIzaSy/, WORD, 33),
  prefixed('Google client secret', /GOCSPX-/, WORD, 24),
  prefixed('Hugging Face token', /hf_/, ALPHANUMERIC, 34),
  prefixed('PyPI token', /pypi-/, WORD, 100),
  prefixed('Docker token', /dckr_[po]at_/, WORD, 24),
];
