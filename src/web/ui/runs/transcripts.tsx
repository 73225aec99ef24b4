import { useInfiniteQuery } from '@tanstack/react-query';
import { Download } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { Virtuoso } from 'react-virtuoso';
import { Link, useSearchParams } from 'wouter';
import type { Span, TranscriptEntry, TranscriptPage } from '../../../domain/run-details.ts';
import { oneLine } from '../../../domain/text.ts';
import { ask, path, useApi } from '../api.ts';
import { toneOf } from '../parts/badge.tsx';
import { Empty, Loaded } from '../parts/states.tsx';

/** The list counts down from this as earlier pages are put in front. */
const FIRST_INDEX = 1e8;
const SHORT = { lines: 12, characters: 1200 };

/** A step's files start with its name. The baseline's log has no number. */
function isOf(step: string, file: string): boolean {
  return file.startsWith(`${step}.`) || file === step.replace(/-\d+$/, '.log');
}

function Entry({
  entry: { kind, text, detail },
  whole,
}: {
  entry: TranscriptEntry;
  whole: boolean;
}): ReactNode {
  const [isOpen, setOpen] = useState(whole);
  const long = kind === 'output' ? text : (detail ?? '');
  const short = kind === 'call' ? '' : long.slice(0, SHORT.characters).split('\n', SHORT.lines).join('\n');
  const shown = isOpen ? long : short;
  return (
    <div className={`entry ${kind}`}>
      {kind !== 'output' && <p className="text">{kind === 'call' && !isOpen ? oneLine(text, 200) : text}</p>}
      {shown && <pre>{shown}</pre>}
      {!whole && long.trimEnd().length > short.length && (
        <button className="link" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {isOpen ? 'Show less' : kind === 'call' ? 'Show the input' : 'Show all'}
        </button>
      )}
    </div>
  );
}

/** Only the pages that are scrolled to are fetched, and only the entries in sight are drawn. */
function Pages({ url, fromStart, news }: { url: string; fromStart: boolean; news: number }): ReactNode {
  const first = fromStart ? 'from=0' : '';
  const query = useInfiniteQuery({
    // No other change makes it stale: a file only grows.
    queryKey: ['pages', url, first],
    queryFn: ({ pageParam }) => ask<TranscriptPage>(`${url}?${pageParam}`),
    initialPageParam: first,
    getPreviousPageParam: ({ start }) => (start > 0 ? `before=${start}` : null),
    getNextPageParam: ({ end }) => `from=${end}`,
    ...{ staleTime: Infinity, gcTime: 0 },
  });
  const { data, isFetching, isError, hasPreviousPage, fetchNextPage, fetchPreviousPage } = query;
  const [atTop, setAtTop] = useState(false);
  const [atBottom, setAtBottom] = useState(!fromStart);
  const [newsRead, setNewsRead] = useState(news);
  const pages = data?.pages ?? [];
  const entries = pages.flatMap((page) => page.entries);
  const last = pages.at(-1);
  const isBehind = !!last && last.end < last.size && last.start < last.end;
  useEffect(() => {
    if (isFetching || isError) return;
    if (atBottom && (isBehind || news !== newsRead)) {
      setNewsRead(news);
      void fetchNextPage();
    } else if (hasPreviousPage && (entries.length === 0 || (atTop && atBottom))) void fetchPreviousPage();
  });
  const earlier = pages
    .slice(0, data?.pageParams.indexOf(first))
    .reduce((sum, page) => sum + page.entries.length, 0);
  return (
    <Loaded query={query}>
      {() =>
        entries.length === 0 ? (
          <Empty title="Nothing is written here yet" />
        ) : (
          <Virtuoso
            className="transcript"
            style={{ height: undefined }}
            role="log"
            aria-label="Transcript"
            data={entries}
            firstItemIndex={FIRST_INDEX - earlier}
            initialTopMostItemIndex={fromStart ? 0 : { index: 'LAST', align: 'end' }}
            followOutput={!fromStart}
            atBottomThreshold={40}
            atTopStateChange={setAtTop}
            atBottomStateChange={setAtBottom}
            startReached={() => void (hasPreviousPage && fetchPreviousPage())}
            computeItemKey={(_, { id }) => id}
            itemContent={(_, entry) => <Entry entry={entry} whole={!url.endsWith('.jsonl')} />}
          />
        )
      }
    </Loaded>
  );
}

function Viewer({ run, file, news }: { run: string; file: string; news: number }): ReactNode {
  const [fromStart, setFromStart] = useState(!/\.(jsonl|log)$/.test(file));
  return (
    <section className="card stack">
      <div className="head">
        <h2 className="mono">{file}</h2>
        <div className="row">
          <button onClick={() => setFromStart(!fromStart)}>
            {fromStart ? 'Go to the end' : 'Go to the start'}
          </button>
          <a className="button" href={path`/api/runs/${run}/files/${file}`} download={file}>
            <Download size={14} aria-hidden /> Download
          </a>
        </div>
      </div>
      <Pages
        key={String(fromStart)}
        url={path`/api/runs/${run}/transcripts/${file}`}
        fromStart={fromStart}
        news={news}
      />
    </section>
  );
}

export default function Transcripts({
  run,
  spans,
  news,
}: {
  run: string;
  spans: Span[];
  news: number;
}): ReactNode {
  const [search] = useSearchParams();
  const query = useApi<string[]>(path`/api/runs/${run}/files`, news);
  const placeOf = (file: string): number => spans.findIndex(({ step }) => isOf(step, file));
  const [opened, setOpened] = useState<string>();
  const names = query.data ?? [];
  const files = [
    ...names.filter((name) => placeOf(name) >= 0).sort((one, other) => placeOf(one) - placeOf(other)),
    ...names.filter((name) => placeOf(name) < 0),
  ];
  const step = search.get('step');
  const live = files.find((name) => spans[placeOf(name)]?.state === 'running');
  // The first choice stays, so that the page does not leave a transcript that is being read.
  if (!opened && files.length > 0 && spans.length > 0) setOpened(live ?? files[0]);
  const file =
    search.get('file') ?? (step ? files.findLast((name) => isOf(step, name)) : (opened ?? files[0]));
  return (
    <Loaded query={query}>
      {() => (
        <div className={files.length > 0 ? 'transcripts' : ''}>
          <nav aria-label="Agents and logs">
            {files.map((name) => {
              const span = spans[placeOf(name)];
              return (
                <Link
                  key={name}
                  href={path`/runs/${run}/transcripts?file=${name}`}
                  replace
                  aria-current={name === file ? 'page' : undefined}
                >
                  <span
                    className={`dot ${toneOf(span?.state ?? '')}`}
                    role="img"
                    aria-label={span?.state ?? 'file'}
                  />
                  {span?.label ?? name}
                </Link>
              );
            })}
          </nav>
          {file ? (
            <Viewer key={file} run={run} file={file} news={news} />
          ) : (
            <Empty title="There is no transcript yet" hint="It appears with the agent’s first words." />
          )}
        </div>
      )}
    </Loaded>
  );
}
