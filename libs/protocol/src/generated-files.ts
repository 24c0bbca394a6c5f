const LOCK_FILE =
  /(^|\/)([^/]+\.lock(b|file)?|(package|pnpm)-lock\.(json|yaml)|[^/]*\.lock\.(json|hcl)|npm-shrinkwrap\.json|go(\.work)?\.sum|Package\.resolved)$/;
const TOOL_OUTPUT = /(\.min\.(js|css)|\.(js|css|ts)\.map|\.pb\.(go|cc|h)|_pb2(_grpc)?\.pyi?)$/;

/** Whether its name says that a tool wrote it. A reader wants such a file last. */
export function isGenerated(path: string): boolean {
  return LOCK_FILE.test(path) || TOOL_OUTPUT.test(path);
}
