import { DomainError, type InputOf, type OutputOf, clip, surveyFolder } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { basename } from 'node:path';
import { Handles, type ProjectRequest } from '../connection/handles.js';
import { Deadlines } from './deadlines.js';
import { folderRole, isKeyFile, isWorkflow, manifestType } from './landmarks.js';
import { FirstFew, comparePaths, shallowFirst } from './path-order.js';
import { walkFiles } from './ripgrep.js';
import { searchScope } from './search-scope.js';

const MAX_LANDMARKS = 20;

type Survey = OutputOf<typeof surveyFolder>;

@Injectable()
export class FolderSurvey {
  constructor(private readonly deadlines: Deadlines) {}

  @Handles(surveyFolder)
  async survey(
    { path, maxDepth, limit, timeoutMs }: InputOf<typeof surveyFolder>,
    { project, signal }: ProjectRequest,
  ): Promise<Survey> {
    const scope = await searchScope(project, path, false);
    if (!scope.isFolder) throw new DomainError('not_directory', `${clip(path, 200)} is a file.`, 'Use read_files.');
    const tally = new Tally(scope.path === '.' ? '' : `${scope.path}/`, maxDepth, limit);
    const { interrupted, diagnostics } = await this.deadlines.run(timeoutMs, signal, (deadline) =>
      walkFiles(scope, [], (file) => tally.add(file), deadline),
    );
    const { ignored, unreadable } = diagnostics;
    return { ...tally.summary(), ignored, unreadable, ...(interrupted && { cutBy: 'timeout' }) };
  }
}

/** The shape of a tree, from its files' paths in any order. */
class Tally {
  private fileCount = 0;
  private readonly types = new Set<string>();
  private readonly manifests = new FirstFew(MAX_LANDMARKS, shallowFirst);
  private readonly keyFiles = new FirstFew(MAX_LANDMARKS, shallowFirst);
  private readonly folders = new Map<string, { path: string; depth: number; files: number }>();
  private readonly ownFiles: FirstFew<string>;

  constructor(
    private readonly prefix: string,
    private readonly maxDepth: number,
    private readonly limit: number,
  ) {
    this.ownFiles = new FirstFew(limit, comparePaths);
  }

  add(path: string): void {
    this.fileCount++;
    const folders = path.slice(this.prefix.length).split('/').slice(0, -1);
    if (folders.length === 0) this.ownFiles.add(path);
    for (let depth = 1; depth <= Math.min(folders.length, this.maxDepth); depth++) {
      const key = this.prefix + folders.slice(0, depth).join('/');
      const folder = this.folders.get(key) ?? { path: key, depth, files: 0 };
      folder.files++;
      this.folders.set(key, folder);
    }
    if (isWorkflow(path)) this.keyFiles.add(path);
    else if (folders.length <= this.maxDepth) this.noteLandmark(path);
  }

  summary(): Omit<Survey, 'ignored' | 'unreadable'> {
    const folders = [...this.folders.values()].sort((a, b) => a.depth - b.depth || comparePaths(a.path, b.path));
    const top = folders.filter(({ depth }) => depth === 1);
    const ownFiles = this.ownFiles.items().map((path) => ({ path, depth: 1 }));
    const roots: Survey['roots'] = {};
    for (const { path } of top) {
      const role = folderRole(basename(path));
      if (role) (roots[role] ??= []).push(path);
    }
    return {
      fileCount: this.fileCount,
      projectTypes: [...this.types].sort(),
      manifests: this.manifests.items(),
      keyFiles: this.keyFiles.items(),
      roots,
      entries: [...top, ...ownFiles, ...folders.slice(top.length)].slice(0, this.limit),
      cutBy: folders.length + this.ownFiles.seen > this.limit ? 'limit' : undefined,
    };
  }

  private noteLandmark(path: string): void {
    const type = manifestType(basename(path));
    if (type) {
      this.types.add(type);
      this.manifests.add(path);
    } else if (isKeyFile(basename(path))) {
      this.keyFiles.add(path);
    }
  }
}
