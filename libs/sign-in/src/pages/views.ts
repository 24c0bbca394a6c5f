import { MIN_PASSWORD_LENGTH } from '../passwords/passwords.js';
import { type Html, html } from './html.js';
import { type Page, alert } from './page.js';

/** The button that leads to the team's provider. */
interface ProviderButton {
  name: string;
  href: string;
}

interface SignInView {
  passwords: boolean;
  terminal: boolean;
  provider: ProviderButton | undefined;
  username?: string;
  /** From the link that `farhand share` prints. Opening it spends nothing, since a link's preview would. */
  code?: string;
  problem?: string;
}

// A form without an action posts to its page's own address, which carries the return route or the link's code.

export function signInPage({ passwords, terminal, provider, username, code, problem }: SignInView): Page {
  const byPassword = html`<form method="post">
    <label class="field">
      Username
      <input
        name="username"
        value="${username}"
        autocomplete="username"
        autocapitalize="none"
        required
        ${!username && html`autofocus`}
      />
    </label>
    <label class="field">
      Password
      <input
        name="password"
        type="password"
        autocomplete="current-password"
        required
        ${!!username && html`autofocus`}
      />
    </label>
    <button class="primary">Sign in</button>
    <p class="aside">No password yet, or forgot it? Ask an admin for an invitation link.</p>
  </form>`;
  const byCode = html`<form method="post">
    <p>Enter the latest code in the terminal where <code>farhand share</code> is running.</p>
    <label class="field">
      Sign-in code
      <input
        name="code"
        value="${code}"
        autocomplete="one-time-code"
        autocapitalize="characters"
        spellcheck="false"
        required
        autofocus
      />
    </label>
    <button class="primary">Sign in</button>
  </form>`;
  const ways = html`${alert(problem)} ${terminal && byCode} ${either(provider, passwords && byPassword)}`;
  // A client's faulty request is sent back to that client straight after this form.
  return { ...titled('Sign in', ways), leavesSite: true };
}

export function setupPage(username?: string, problem?: string): Page {
  return titled(
    'Make the first admin',
    html`<p>This server has no users yet. Choose your name, and then how you sign in.</p>
      ${alert(problem)}
      <form method="post">
        <label class="field">
          Username
          <input name="username" value="${username}" autocomplete="username" autocapitalize="none" required autofocus />
          <small>It cannot be changed later.</small>
        </label>
        <button class="primary">Continue</button>
      </form>`,
  );
}

interface InvitationView {
  username: string;
  passwords: boolean;
  provider: ProviderButton | undefined;
  problem?: string;
}

export function invitationPage({ username, passwords, provider, problem }: InvitationView): Page {
  const byPassword = html`<form method="post">
    ${newPasswordFields(username)} <button class="primary">Set password</button>
  </form>`;
  return titled(
    'Set up your sign-in',
    html`<p>This link is for <strong>${username}</strong>, and works once.</p>
      ${alert(problem)} ${either(provider, passwords && byPassword)}`,
  );
}

export function changePasswordPage(username: string, problem?: string): Page {
  return titled(
    'Change your password',
    html`<p>This signs <strong>${username}</strong> out of every other browser.</p>
      ${alert(problem)}
      <form method="post">
        <label class="field">
          Current password <input name="current" type="password" autocomplete="current-password" required autofocus />
        </label>
        ${newPasswordFields(username)}
        <button class="primary">Change password</button>
      </form>`,
  );
}

export function signedInPage(
  username: string,
  hrefs: { console: string; mcp: string; signOut: string; password?: string },
): Page {
  return titled(
    'You are signed in',
    html`<p>Add this address to ChatGPT, Claude or your editor, and it will send you here to approve it.</p>
      <dl>
        <dt>User</dt>
        <dd>${username}</dd>
        <dt>MCP</dt>
        <dd><code>${hrefs.mcp}</code></dd>
      </dl>
      <a class="button primary" href="${hrefs.console}">Open the console</a>
      ${hrefs.password && html`<a class="button" href="${hrefs.password}">Change password</a>`}
      <form method="post" action="${hrefs.signOut}"><button>Sign out</button></form>`,
  );
}

function titled(title: string, content: Html): Page {
  return {
    title,
    body: html`<h1>${title}</h1>
      ${content}`,
  };
}

function either(provider: ProviderButton | undefined, form: Html | false): Html {
  if (!provider) return html`${form}`;
  return html`<a class="button ${!form && 'primary'}" href="${provider.href}">Continue with ${provider.name}</a>
    ${form && [html`<p class="or">or</p>`, form]}`;
}

/** The hidden username is for password managers. */
function newPasswordFields(username: string): Html {
  const least = String(MIN_PASSWORD_LENGTH);
  return html`<input name="username" value="${username}" autocomplete="username" hidden />
    <label class="field">
      New password
      <input name="password" type="password" autocomplete="new-password" minlength="${least}" required />
      <small>At least ${least} characters. A few unrelated words work well.</small>
    </label>
    <label class="field">
      Repeat it <input name="repeated" type="password" autocomplete="new-password" required />
    </label>`;
}
