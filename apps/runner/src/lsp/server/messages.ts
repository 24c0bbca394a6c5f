import type * as lsp from 'vscode-languageserver-protocol';

/** Each request that is sent, with its parameters and result. */
export interface Requests {
  initialize: [lsp.InitializeParams, lsp.InitializeResult];
  'textDocument/definition': [lsp.DefinitionParams, lsp.Definition | lsp.LocationLink[] | null];
  'textDocument/references': [lsp.ReferenceParams, lsp.Location[] | null];
  'textDocument/hover': [lsp.HoverParams, lsp.Hover | null];
  'textDocument/documentSymbol': [lsp.DocumentSymbolParams, (lsp.DocumentSymbol | lsp.SymbolInformation)[] | null];
  'textDocument/diagnostic': [lsp.DocumentDiagnosticParams, Partial<lsp.FullDocumentDiagnosticReport>];
  'textDocument/rename': [lsp.RenameParams, lsp.WorkspaceEdit | null];
  'textDocument/prepareCallHierarchy': [lsp.CallHierarchyPrepareParams, lsp.CallHierarchyItem[] | null];
  'callHierarchy/incomingCalls': [lsp.CallHierarchyIncomingCallsParams, lsp.CallHierarchyIncomingCall[] | null];
  'callHierarchy/outgoingCalls': [lsp.CallHierarchyOutgoingCallsParams, lsp.CallHierarchyOutgoingCall[] | null];
  'workspace/symbol': [lsp.WorkspaceSymbolParams, lsp.SymbolInformation[] | null];
  'workspace/executeCommand': [lsp.ExecuteCommandParams, unknown];
}

export interface SentNotifications {
  initialized: lsp.InitializedParams;
  'textDocument/didOpen': lsp.DidOpenTextDocumentParams;
  'textDocument/didChange': lsp.DidChangeTextDocumentParams;
  'textDocument/didClose': lsp.DidCloseTextDocumentParams;
  'workspace/didChangeWatchedFiles': lsp.DidChangeWatchedFilesParams;
}

export interface HeardNotifications {
  'window/logMessage': lsp.LogMessageParams;
  'textDocument/publishDiagnostics': lsp.PublishDiagnosticsParams;
  'experimental/serverStatus': { quiescent: boolean; health: string; message?: string };
}

export type ProgressStep = lsp.WorkDoneProgressBegin | lsp.WorkDoneProgressReport | lsp.WorkDoneProgressEnd;

/** Positions are in UTF-16, which every server must speak. `applyEdit` is absent: a server changes no file. */
export const CLIENT_CAPABILITIES: lsp.ClientCapabilities = {
  window: { workDoneProgress: true },
  workspace: {
    configuration: true,
    workspaceFolders: true,
    didChangeWatchedFiles: { dynamicRegistration: true, relativePatternSupport: true },
    workspaceEdit: { documentChanges: true, resourceOperations: ['rename'] },
  },
  textDocument: {
    hover: { contentFormat: ['plaintext', 'markdown'] },
    documentSymbol: {
      hierarchicalDocumentSymbolSupport: true,
      symbolKind: { valueSet: Array.from({ length: 26 }, (_, index) => (index + 1) as lsp.SymbolKind) },
    },
    callHierarchy: {},
    publishDiagnostics: { versionSupport: true },
    diagnostic: { dynamicRegistration: true },
  },
  experimental: { serverStatusNotification: true },
};
