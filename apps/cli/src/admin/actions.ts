import { InvalidArgumentError, Option } from 'commander';
import type { Action, Groups } from './action.js';

const text = (flags: string, description: string): Option => new Option(flags, description);

const number = (flags: string, description: string): Option =>
  text(flags, description).argParser((given) => {
    if (!/^\d+$/.test(given)) throw new InvalidArgumentError('It must be a whole number.');
    return Number(given);
  });

const repeated = (flags: string, description: string, separator = /\s+/): Option =>
  text(flags, description).argParser((given, earlier: string[] | undefined) => [
    ...(earlier ?? []),
    ...given.split(separator).filter(Boolean),
  ]);

const ofUser = text('--username <name>', "only this user's");
const role = text('--role <role>', 'user or admin');
const email = text('--email <address>', `by which the team's OpenID Connect provider knows them; "" clears it`);
const scopes = repeated('--scopes <scopes>', 'separated by commas', /[\s,]+/);
const clientId = text('--client-id <id>', 'the only name that the runner may use');
const redirects = repeated('--redirect-uris <uri>', 'where the client receives its codes; repeat for several');
const auditFilters = [
  text('--actor <name>', 'who acted'),
  text('--credential-id <id>', 'the token or grant that they used'),
  text('--action <action>', 'such as token.create or tool.run_shell'),
  text('--outcome <outcome>', 'ok, failed, denied or pending'),
  text('--project <id>', "a project's full id"),
  text('--target <target>', 'what was acted on'),
  text('--since <time>', 'a UTC day, or a time with its zone'),
  text('--until <time>', 'likewise; not included'),
];

/** `whose` is the argument that names a user, which users leave out when they act for themselves. */
function tokenActions(whose: string): Action[] {
  return [
    {
      usage: 'list',
      description: 'list tokens, newest first',
      route: 'GET tokens',
      options: [...(whose ? [ofUser] : []), text('--kind <kind>', 'user or runner'), text('--all', 'ended ones too')],
      columns: ['id', 'username', 'kind', 'name', 'status', 'last_used_at', 'expires_at', 'client_id', 'scopes'],
    },
    {
      usage: `add ${whose}`,
      description: 'issue a token, which is shown only once',
      route: 'POST tokens',
      options: [
        text('--kind <kind>', 'user (the default) or runner'),
        text('--name <name>', 'what it is for'),
        scopes,
        clientId,
        number('--expires-in-days <days>', 'default: never'),
      ],
    },
    {
      usage: 'rotate <id>',
      description: 'replace a token with one on the same terms',
      route: 'POST tokens/:id/rotate',
      options: [number('--grace-minutes <minutes>', 'how long the old one still works (default: 0)')],
    },
    { usage: 'revoke <id>', description: 'revoke a token', route: 'DELETE tokens/:id' },
  ];
}

const addPairingCode = (whose: string): Action => ({
  usage: `add ${whose}`,
  description: 'make a one-time code for farhand connect --code',
  route: 'POST pairing-codes',
  options: [clientId, number('--expires-in-minutes <minutes>', 'default: 15')],
});

const grants = (options: Option[]): Groups[string] => ({
  description: 'the OAuth clients that have been let in',
  actions: [
    {
      usage: 'list',
      description: 'list grants, newest first',
      route: 'GET grants',
      options,
      columns: ['id', 'username', 'client_name', 'last_used_at', 'scopes'],
    },
    { usage: 'revoke <id>', description: "end a client's access", route: 'DELETE grants/:id' },
  ],
});

const members: Groups[string] = {
  description: 'who may work in a project',
  actions: [
    {
      usage: 'list <project>',
      description: 'list the owner and the members',
      route: 'GET projects/:project/members',
      columns: ['username', 'role', 'is_owner'],
    },
    {
      usage: 'set <project> <username> <role>',
      description: 'make a user a viewer, developer or maintainer',
      route: 'PUT projects/:project/members/:username',
      options: [text('--if-absent', 'refuse if they are a member already')],
    },
    {
      usage: 'remove <project> <username>',
      description: 'remove a member',
      route: 'DELETE projects/:project/members/:username',
    },
  ],
};

const switches = (what: string, argument: string, route: Action['route']): Action[] => [
  { usage: `disable <${argument}>`, description: `suspend a ${what}`, route, fixed: { disabled: true } },
  { usage: `enable <${argument}>`, description: `bring a ${what} back`, route, fixed: { disabled: false } },
];

export const ACCOUNT: Groups = {
  tokens: { description: 'your tokens', actions: tokenActions('') },
  'pairing-codes': { description: 'enrol a runner of yours', actions: [addPairingCode('')] },
  grants: grants([]),
  members,
};

export const ADMIN: Groups = {
  users: {
    description: 'people',
    actions: [
      {
        usage: 'list',
        description: 'list users',
        route: 'GET users',
        columns: ['username', 'role', 'email', 'disabled', 'created_at'],
      },
      { usage: 'add <username>', description: 'add a user', route: 'POST users', options: [role, email] },
      {
        usage: 'update <username>',
        description: 'change a role or an email',
        route: 'PATCH users/:username',
        options: [role, email],
      },
      {
        usage: 'invite <username>',
        description: 'make a one-time link at which they set up or reset their sign-in',
        route: 'POST users/:username/invitation',
        options: [number('--expires-in-hours <hours>', 'default: 72')],
      },
      ...switches('user', 'username', 'PATCH users/:username'),
    ],
  },
  tokens: { description: 'tokens for clients, runners and admins', actions: tokenActions('<username>') },
  projects: {
    description: 'the folders that runners serve',
    actions: [
      {
        usage: 'list',
        description: 'list projects',
        route: 'GET projects',
        options: [ofUser, text('--status <status>', 'active, disabled or removed')],
        columns: ['id', 'owner', 'status', 'online', 'key', 'path'],
      },
      {
        usage: 'add <runner> <id> <path>',
        description: "serve a folder within a runner's allowed roots",
        route: 'POST projects',
        options: [
          text('--name <name>', 'default: the id'),
          text('--description <text>', 'shown to models'),
          text('--read-only', 'refuse edits'),
        ],
      },
      { usage: 'policy <project>', description: 'show its approval policy', route: 'GET projects/:project/policy' },
      {
        usage: 'set-policy <project>',
        description: 'set what agents may do unasked',
        route: 'PATCH projects/:project/policy',
        options: [
          text('--edits <rule>', 'auto, ask or deny'),
          text('--commands <rule>', 'auto, ask or deny'),
          repeated('--allow-commands <prefixes>', 'such as "npm test"; repeat for several, or "" for none', /\n/),
          repeated('--ask-commands <prefixes>', 'likewise', /\n/),
          repeated('--deny-commands <prefixes>', 'likewise', /\n/),
          text('--second-person', "nobody approves or accepts their own agent's work"),
          text('--no-second-person', 'they may'),
        ],
      },
      ...switches('project', 'project', 'PATCH projects/:project'),
      {
        usage: 'remove <project>',
        description: 'end all access; no file is deleted',
        route: 'DELETE projects/:project',
      },
    ],
  },
  members,
  runners: {
    description: 'the machines that hold the code',
    actions: [
      {
        usage: 'list',
        description: 'list runners',
        route: 'GET runners',
        options: [ofUser],
        columns: ['id', 'client_id', 'owner', 'online', 'version', 'platform', 'sandboxed', 'last_seen_at'],
      },
      {
        usage: 'storage <runner>',
        description: "show what uses a runner's disk, in bytes, and what it is about to delete",
        route: 'GET runners/:runner/storage',
      },
      {
        usage: 'remove <runner>',
        description: 'forget a runner and its projects, and revoke the tokens issued for it',
        route: 'DELETE runners/:runner',
      },
    ],
  },
  'pairing-codes': {
    description: 'one-time codes that enrol a runner',
    actions: [
      {
        usage: 'list',
        description: 'list unused codes',
        route: 'GET pairing-codes',
        columns: ['id', 'username', 'client_id', 'expires_at'],
      },
      addPairingCode('<username>'),
      { usage: 'withdraw <id>', description: 'withdraw an unused code', route: 'DELETE pairing-codes/:id' },
    ],
  },
  'oauth-clients': {
    description: 'the applications that may ask for consent',
    actions: [
      {
        usage: 'list',
        description: 'list clients, newest first',
        route: 'GET oauth-clients',
        options: [text('--kind <kind>', 'preset, registered or document')],
        columns: ['client_id', 'name', 'kind', 'approved_at', 'redirect_uris'],
      },
      {
        usage: 'add <name>',
        description: 'add a preset client, whose secret is shown only once',
        route: 'POST oauth-clients',
        options: [redirects, scopes, text('--public', 'give it no secret')],
      },
      {
        usage: 'update <client_id>',
        description: "replace a preset client's redirect addresses",
        route: 'PATCH oauth-clients/:client_id',
        options: [redirects],
      },
      {
        usage: 'remove <client_id>',
        description: 'remove a client and its grants',
        route: 'DELETE oauth-clients/:client_id',
      },
    ],
  },
  grants: grants([ofUser]),
  webhooks: {
    description: 'who is told of waiting approvals and reviews',
    actions: [
      {
        usage: 'list',
        description: 'list webhooks',
        route: 'GET webhooks',
        columns: ['id', 'origin', 'last_attempt_at', 'last_problem'],
      },
      {
        usage: 'add <receiver>',
        description: "add a receiver's address; the signing secret is shown only once",
        route: 'POST webhooks',
      },
      { usage: 'remove <id>', description: 'remove a webhook', route: 'DELETE webhooks/:id' },
    ],
  },
  storage: {
    description: "the server's database",
    actions: [{ usage: 'show', description: 'show its size in bytes, by table, and its terms', route: 'GET storage' }],
  },
  audit: {
    description: 'what was done, and what was refused',
    actions: [
      {
        usage: 'list',
        description: 'show the newest entries',
        route: 'GET audit',
        options: [...auditFilters, number('--limit <entries>', 'how many').default(50)],
        columns: ['at', 'actor', 'action', 'outcome', 'project', 'target', 'detail'],
      },
      { usage: 'actions', description: 'name the actions that it holds', route: 'GET audit/actions' },
      {
        usage: 'export',
        description: 'write every entry that matches to standard output',
        route: 'GET audit/export',
        options: [...auditFilters, text('--format <format>', 'csv (the default) or jsonl')],
        isDownload: true,
      },
    ],
  },
};
