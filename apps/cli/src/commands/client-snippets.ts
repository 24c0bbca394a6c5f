/** What to paste into each client. */
export function clientSnippets(mcpUrl: string, token: string): string {
  const server = { url: mcpUrl, headers: { Authorization: `Bearer ${token}` } };
  return [
    'Claude Code',
    `  claude mcp add --transport http farhand ${mcpUrl} --header "Authorization: Bearer ${token}"`,
    '',
    'Codex, in ~/.codex/config.toml',
    '  [mcp_servers.farhand]',
    `  url = "${mcpUrl}"`,
    `  http_headers = { Authorization = "Bearer ${token}" }`,
    '',
    'Cursor, in ~/.cursor/mcp.json',
    `  ${JSON.stringify({ mcpServers: { farhand: server } })}`,
    '',
    'VS Code, in the file that "MCP: Open User Configuration" opens',
    `  ${JSON.stringify({ servers: { farhand: { type: 'http', ...server } } })}`,
    '',
    'MCP Inspector',
    `  npx @modelcontextprotocol/inspector --server-url ${mcpUrl} --header "Authorization: Bearer ${token}"`,
  ].join('\n');
}

export function oauthSnippet(mcpUrl: string, signInCode: string): string {
  return [
    mcpUrl.startsWith('https:')
      ? 'ChatGPT, claude.ai and other OAuth clients'
      : 'OAuth clients (ChatGPT and claude.ai need a public address: add --tunnel cloudflared)',
    `  Add ${mcpUrl}, and sign in with the code ${signInCode}`,
  ].join('\n');
}
