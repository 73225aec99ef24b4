/** Up to generation 4.5, the clouds know a model only by its date. */
const RELEASES: Record<string, string> = {
  'claude-haiku-4-5': '20251001',
  'claude-sonnet-4-5': '20250929',
  'claude-opus-4-5': '20251101',
};

/** The inference profile that keeps requests in a region's part of the world. */
const GEOGRAPHIES: [RegExp, string][] = [
  [/^us-gov-/, 'us-gov'],
  [/^us-/, 'us'],
  [/^eu-/, 'eu'],
  [/^ap-/, 'apac'],
];

/** Undefined for an id that is already a cloud's own. */
function parse(model: string): { name: string; date?: string } | undefined {
  const [, name, date] = /^(claude-[a-z\d-]+?)(?:-(\d{8}))?$/.exec(model) ?? [];
  return name ? { name, date: date ?? RELEASES[name] } : undefined;
}

export function vertexModelId(model: string): string {
  const known = parse(model);
  return known?.date ? `${known.name}@${known.date}` : model;
}

export function bedrockModelId(model: string, region: string): string {
  const known = parse(model);
  if (!known) return model;
  const geography = GEOGRAPHIES.find(([regions]) => regions.test(region))?.[1] ?? 'global';
  const undated = known.name === 'claude-opus-4-6' ? '-v1' : '';
  return `${geography}.anthropic.${known.name}${known.date ? `-${known.date}-v1:0` : undated}`;
}
