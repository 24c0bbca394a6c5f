/** What to paste into each client. */
export function clientSnippets(mcpUrl: string, token: string): string {
  const server = { url: mcpUrl, headers: { Authorization: `Bearer ${token}` } };
  return [
    'Claude Code',
    `  claude mcp add --transport http farhand ${mcpUrl} --header "Authorization: Bearer ${token}"`,
    '',
    'Cursor, in ~/.cursor/mcp.json',
    `  ${JSON.stringify({ mcpServers: { farhand: server } })}`,
    '',
    'VS Code, in the file that "MCP: Open User Configuration" opens',
    `  ${JSON.stringify({ servers: { farhand: { type: 'http', ...server } } })}`,
  ].join('\n');
}
