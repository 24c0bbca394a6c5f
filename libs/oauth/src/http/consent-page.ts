import { type Html, type Page, alert, html } from '@farhand/sign-in';
import type { Scope } from '@farhand/tooling';
import type { ClientKind } from '../store/client.entity.js';

const IN_WORDS: Record<Scope, [what: string, detail: string]> = {
  'runtime:read': ['See your runners and sessions', 'What is connected, and what was done'],
  'project:read': ['Read your projects', 'Files, searches and Git changes'],
  'project:write': ['Change your projects', 'Create, edit and delete files'],
  'job:run': ['Run commands', "Without a sandbox, anything that the runner's account can do"],
  'session:collaborate': ['Take part in sessions', 'Leave messages and to-dos'],
  'communication:read': ['Read goals and tasks', 'And the agents that work on them'],
  'communication:manage': ['Manage goals and tasks', 'Create, change and hand them out'],
  'plugin:inspect': ['See plugins', 'The plugins and MCP servers on your runners, and their tools'],
  'plugin:invoke': ['Use plugins', 'Whatever their tools can do; no sandbox confines them'],
  'plugin:manage': ['Restart plugins', "Try and reload them, as your runners' settings name them"],
};

export interface ConsentView {
  client: { id: string; name: string; kind: ClientKind; isUnread: boolean };
  redirectUri: string;
  scopes: readonly Scope[];
  username: string;
  signOutHref: string;
  problem?: string;
}

export function consentPage({ client, redirectUri, scopes, username, signOutHref, problem }: ConsentView): Page {
  const choices = scopes.map((scope) => {
    const [what, detail] = IN_WORDS[scope];
    return html`<label class="choice">
      <input type="checkbox" name="scope" value="${scope}" ${!problem && html`checked`} />
      <span>${what}<small>${detail}</small></span>
    </label>`;
  });
  const body = html`<h1>Let <bdi>${client.name}</bdi> work as you?</h1>
    <dl>
      <dt>Client</dt>
      <dd>${provenance(client)}</dd>
      <dt>Returns to</dt>
      <dd>${destination(new URL(redirectUri))}<small>${redirectUri}</small></dd>
    </dl>
    ${alert(problem)}
    <form method="post">
      <fieldset>
        <legend>It will be able to</legend>
        ${choices}
      </fieldset>
      <p>Allow it only if you started this connection yourself, just now.</p>
      <div class="pair">
        <button name="answer" value="deny">Deny</button>
        <button name="answer" value="allow" class="primary">Allow</button>
      </div>
    </form>
    <form method="post" action="${signOutHref}">
      <p class="aside">Signed in as <strong>${username}</strong>. <button class="link">Sign out</button></p>
    </form>`;
  return { title: 'Allow access', body, leavesSite: true };
}

/** A client can give itself any name, so the page says what stands behind it. */
function provenance({ id, kind, isUnread }: ConsentView['client']): Html {
  if (kind === 'preset') return html`Set up by an admin`;
  if (isUnread) {
    const why = `This server cannot fetch its description from ${new URL(id).host}, so it goes on like an app that registered itself`;
    return html`Not verified<small>${why}</small>`;
  }
  if (kind === 'document') return html`Published by <strong>${new URL(id).host}</strong>`;
  return html`Not verified<small>It chose this name itself</small>`;
}

function destination({ protocol, host }: URL): Html {
  return html`<strong>${protocol === 'https:' ? host : 'An app on this device'}</strong>`;
}
