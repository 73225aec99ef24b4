import { FitAddon } from '@xterm/addon-fit';
import { Terminal as Xterm } from '@xterm/xterm';
import { WebSocket } from 'partysocket';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { CLOSED } from '../../api/closed.ts';
import type { TerminalMessage } from '../../api/project-schemas.ts';
import { path, socketUrl } from '../api.ts';
import { RECONNECT } from '../live.ts';
import { Notice } from '../parts/states.tsx';
import { allowOwnStyles } from './own-styles.ts';

allowOwnStyles();

/** A phone's keyboard has none of these. */
const KEYS = { Esc: '\x1b', Tab: '\t', 'Ctrl+C': '\x03', Up: '\x1b[A', Down: '\x1b[B', Enter: '\r' };
const BYTES_IN_A_MESSAGE = 64 * 1024;

/** tmux has answered the program's questions already, and a second answer would arrive as typing. */
function ignoreQuestions({ parser }: Xterm): void {
  for (const prefix of [undefined, '>', '?']) {
    for (const final of ['c', 'n']) parser.registerCsiHandler({ prefix, final }, () => true);
    parser.registerCsiHandler({ prefix, intermediates: '$', final: 'p' }, () => true);
  }
  parser.registerCsiHandler({ prefix: '>', final: 'q' }, () => true);
  parser.registerDcsHandler({ intermediates: '$', final: 'q' }, () => true);
  for (const colour of [4, 10, 11, 12]) parser.registerOscHandler(colour, (data) => data.endsWith('?'));
}

function connect(
  xterm: Xterm,
  frame: HTMLElement,
  project: string,
  tell: (problem: string) => void,
): () => void {
  const fit = new FitAddon();
  xterm.loadAddon(fit);
  // Keys that were typed while it was away must not arrive later, in answer to something else.
  const socket = new WebSocket(socketUrl(path`/api/projects/${project}/terminal`), [], {
    ...RECONNECT,
    maxEnqueuedMessages: 0,
  });
  socket.binaryType = 'arraybuffer';
  let refusal: string | undefined;
  const askForSize = (): void => {
    const size = fit.proposeDimensions();
    if (size && size.cols > 1 && size.rows > 1) socket.send(JSON.stringify({ type: 'resize', ...size }));
  };
  socket.onopen = () => {
    tell('');
    askForSize();
  };
  socket.onclose = ({ code }) => {
    if (Object.values(CLOSED).includes(code)) socket.close();
    tell(
      refusal ??
        (socket.shouldReconnect ? 'The connection is lost. Trying again…' : 'The session has ended.'),
    );
  };
  socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
    if (typeof data !== 'string') return xterm.write(new Uint8Array(data));
    const message = JSON.parse(data) as TerminalMessage;
    if (message.type === 'error') refusal = message.message;
    // As output, so that it waits its turn behind what is not drawn yet.
    else xterm.write('\x1bc', () => xterm.resize(message.cols, message.rows));
  };
  xterm.onData((text) => {
    const bytes = new TextEncoder().encode(text);
    for (let at = 0; at < bytes.length; at += BYTES_IN_A_MESSAGE)
      socket.send(bytes.slice(at, at + BYTES_IN_A_MESSAGE));
  });
  xterm.onBinary((text) => socket.send(Uint8Array.from(text, (each) => each.charCodeAt(0))));
  const sizes = new ResizeObserver(askForSize);
  sizes.observe(frame);
  return () => {
    sizes.disconnect();
    socket.onclose = null;
    socket.close();
  };
}

export default function Terminal({ project }: { project: string }): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  const keys = useRef<HTMLDivElement>(null);
  const terminal = useRef<Xterm>(null);
  const [problem, setProblem] = useState('');
  useEffect(() => {
    const { fontFamily, backgroundColor: background } = getComputedStyle(frame.current!);
    const xterm = (terminal.current = new Xterm({
      fontFamily,
      fontSize: 13,
      scrollback: 10_000,
      theme: { background },
      minimumContrastRatio: 4.5,
    }));
    xterm.open(frame.current!);
    ignoreQuestions(xterm);
    // An agent's words must not become a link to an address that they do not show.
    xterm.parser.registerOscHandler(8, () => true);
    // Tab belongs to the program, so the keyboard needs another way out.
    xterm.attachCustomKeyEventHandler((event) => {
      if (event.key !== 'Escape' || !event.shiftKey) return true;
      event.preventDefault();
      keys.current!.querySelector('button')!.focus();
      return false;
    });
    xterm.focus();
    const disconnect = connect(xterm, frame.current!, project, setProblem);
    return () => {
      disconnect();
      xterm.dispose();
    };
  }, [project]);
  return (
    <>
      <Notice tone="warn" text={problem} />
      <div className="row keys" ref={keys} role="group" aria-label="Keys">
        {Object.entries(KEYS).map(([label, text]) => (
          <button
            key={label}
            className="small"
            onPointerDown={(event) => event.preventDefault()}
            onClick={() => terminal.current?.input(text)}
          >
            {label}
          </button>
        ))}
        <button className="small" onClick={() => terminal.current?.scrollPages(-1)}>
          History
        </button>
        <small>
          Scroll for history. Shift+Esc leaves the terminal. The session goes on when you close this page.
        </small>
      </div>
      <div className="screen">
        <div ref={frame} />
      </div>
    </>
  );
}
