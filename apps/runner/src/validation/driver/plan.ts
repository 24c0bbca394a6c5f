import type { PlannedCheck } from '@farhand/protocol';

export const PLAN_FILE = 'plan.json';
export const REPORT_FILE = 'report.json';
export const DETAILS_FILE = 'details.json';
/** This folder holds what differs from run to run. A grant for one command is tied to the files beside it. */
export const SOURCE_FOLDER = 'source';
export const SETTING_FILE = `${SOURCE_FOLDER}/setting.json`;

/** How much of a tool's text a reply shows. */
export const LINE_LENGTH = 240;
export const EXCERPT_LINES = 25;
export const EXCERPT_LENGTH = 1500;

export type FormatName =
  | 'node'
  | 'pytest'
  | 'unittest'
  | 'ruff'
  | 'mypy'
  | 'cargo'
  | 'go'
  | 'gofmt'
  | 'make'
  | 'cmake'
  | 'maven'
  | 'gradle'
  | 'declared';

/** How to run one check on one package. Paths are absolute, and `{reports}` stands for a folder of the step's own. */
export interface Step extends PlannedCheck {
  cwd: string;
  argv: string[];
  format: FormatName;
  env?: Record<string, string>;
  /** Folders to search for programs before the PATH. */
  bins?: string[];
  /** What the tool's relative paths start from, where that is not `cwd`. */
  base?: string;
  /** A JUnit file, or a folder of them, that the command writes in the project. */
  junit?: string;
  /** The file that declares the command, and its text when the step was planned. */
  declaredIn?: { path: string; text: string };
  /** Files and folders to remove afterwards, if this run created them. */
  discard?: string | string[];
  /** Folders to hide from Git afterwards, if this run created them. */
  cache?: string | string[];
  python?: PythonLayout;
  /** Files and folders from which the tool would answer without reading the source. They are removed first. */
  clear?: string[];
  /** Its two output streams are read as one, because their order matters. */
  merged?: boolean;
  /** What to run instead if this tool is not installed. */
  otherwise?: Invocation;
  /** These run first, and one that fails is an error of the step. */
  builds?: Build[];
  /** Changed code, from the root, of which a format notes the lines that no test ran. */
  measure?: string[];
  /** Changed files, from the root, that must parse even if nothing loads them. */
  parse?: string[];
  /** Names in `node_modules` that stand for the project's own packages, and so must lead into it. */
  links?: string[];
}

/** Where a Python package's code and dependencies are. */
export interface PythonLayout {
  /** The folders of the package and of its siblings. */
  packages: string[];
  /** Folders in those, such as `src`, from which their modules are imported. */
  sources: string[];
  /** The folder that holds `uv.lock`, and the flags with which `uv sync` also installs the step's tool. */
  uv?: { workspace: string; flags: string[] };
}

export type Invocation = Omit<Step, 'check' | 'cwd'>;

/** A command that makes what a package's tests load. */
export interface Build extends Pick<Step, 'cwd' | 'argv' | 'env'> {
  /** The package, from the root. */
  dir: string;
}

/** What the runner leaves for the driver in the job's scratch folder. */
export interface Plan {
  root: string;
  steps: Step[];
  requireTests: boolean;
  minTests?: number;
}

/** What a plan has to do with one version of the source. */
export interface Setting {
  /** For each step. */
  changes: Pick<Step, 'measure' | 'parse'>[];
  /** The steps run on this other version, and not in the folder. */
  view?: ViewPlan;
}

/** How a view differs from the folder. Paths are from the root, with one character for each byte. */
export interface ViewPlan {
  /** Heads the output. */
  title: string;
  /** The folder's own, which an overlay does not share. */
  device: number;
  remove: string[];
  /** Ignored files that go too, though their folders stay. */
  hide: string[];
  /** The content of each lies in the `SOURCE_FOLDER`, under its id. */
  write: { path: string; mode: string; id: string }[];
  /** Source files that name the folder by its absolute path, and so would lead out of a copy. */
  anchored: string[];
}

/** Without its BOM, and with `\n` for line endings. */
export function manifestText(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes).replaceAll('\r\n', '\n');
}
