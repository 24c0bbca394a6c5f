import { homedir } from 'node:os';
import { join } from 'node:path';
import { NEEDS_A_PERSON, type Service, type Unit, shellWord } from './service.js';

// launchd tells only success from failure, so this reports as success the one failure that must not be retried.
// The command arrives as arguments, and is never part of the script.
const WRAPPER = [
  `"$@" & runner=$!`,
  `trap 'kill -TERM $runner; wait $runner; exit 0' TERM INT`,
  'wait $runner',
  'code=$?',
  `if [ $code -eq ${NEEDS_A_PERSON} ]; then exit 0; fi`,
  'exit $code',
].join('; ');

export function launchdAgent({ name, command, environment }: Service): Unit {
  const path = join(homedir(), 'Library/LaunchAgents', `${name}.plist`);
  const log = join(homedir(), 'Library/Logs', `${name}.log`);
  const text = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- Written by farhand service. -->
<plist version="1.0">
<dict>
  <key>Label</key>${string(name)}
  <key>ProgramArguments</key>
  <array>
    ${['/bin/sh', '-c', WRAPPER, name, ...command].map(string).join('\n    ')}
  </array>
  <key>EnvironmentVariables</key>
  <dict>
    ${Object.entries(environment)
      .map(([variable, value]) => `<key>${variable}</key>${string(value)}`)
      .join('\n    ')}
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key>
  <dict><key>SuccessfulExit</key><false/></dict>
  <key>AbandonProcessGroup</key><true/>
  <key>StandardOutPath</key>${string(log)}
  <key>StandardErrorPath</key>${string(log)}
</dict>
</plist>
`;
  return {
    path,
    text,
    instructions: [
      ['Start it, now and at each login', `launchctl bootstrap gui/$(id -u) ${shellWord(path)}`],
      ['Read its log', `tail -f ${shellWord(log)}`],
      ['Stop it, as you must before starting a changed one', `launchctl bootout gui/$(id -u)/${name}`],
    ],
  };
}

function string(text: string): string {
  return `<string>${text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')}</string>`;
}
