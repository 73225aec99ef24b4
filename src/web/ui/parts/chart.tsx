import { BarController, BarElement, CategoryScale, Chart, LinearScale, Tooltip } from 'chart.js';
import { type ReactNode, useEffect, useRef } from 'react';
import { clip, usd } from '../../../domain/text.ts';
import { useDark } from '../theme.ts';

Chart.register(BarController, BarElement, CategoryScale, LinearScale, Tooltip);

interface Props {
  label: string;
  bars: { name: string; cost_usd: number }[];
  sideways?: boolean;
}

export default function CostChart({ label, bars, sideways = false }: Props): ReactNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [dark] = useDark();
  useEffect(() => {
    const { color, accentColor, borderTopColor, fontFamily } = getComputedStyle(canvas.current!);
    const ticks = { color, font: { family: fontFamily } };
    const names = {
      ticks: { ...ticks, maxRotation: 0, autoSkipPadding: sideways ? 0 : 16 },
      grid: { display: false },
    };
    const amounts = {
      ticks: {
        ...ticks,
        maxTicksLimit: 5,
        format: { style: 'currency', currency: 'USD', maximumFractionDigits: 4 } as const,
      },
      grid: { color: borderTopColor },
      border: { display: false },
    };
    const data = bars.map(({ cost_usd }) => cost_usd);
    const chart = new Chart(canvas.current!, {
      type: 'bar',
      data: {
        labels: bars.map(({ name }) => clip(name, 24)),
        datasets: [{ data, backgroundColor: accentColor, borderRadius: 3, maxBarThickness: 26 }],
      },
      options: {
        ...{ animation: false, maintainAspectRatio: false, locale: 'en-US' },
        indexAxis: sideways ? 'y' : 'x',
        scales: sideways ? { x: amounts, y: names } : { x: names, y: amounts },
        plugins: { tooltip: { displayColors: false, callbacks: { label: ({ raw }) => usd(raw as number) } } },
      },
    });
    return () => chart.destroy();
  }, [bars, sideways, dark]);
  const inWords = bars
    .filter(({ cost_usd }) => cost_usd > 0)
    .map(({ name, cost_usd }) => `${name} ${usd(cost_usd)}`);
  return (
    <div className="chart" style={{ height: sideways ? 40 + 30 * bars.length : 240 }}>
      <canvas ref={canvas} role="img" aria-label={`${label}: ${inWords.join(', ')}`} />
    </div>
  );
}
