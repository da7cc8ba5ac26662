import type { VNode } from "preact";
import type { LocalRunReport, VariantReport } from "../../core/result.js";
import { variantSections } from "../variants.js";
import { Case, type Detail } from "./case.js";
import { SectionView } from "./sheet.js";

/** Transcripts of a variant's case are there to explain its difference, so a few of each kind are enough. */
const ITERATIONS_SHOWN = 5;

export function VariantsView({ report }: { report: LocalRunReport }): VNode {
  return (
    <div class="variants">
      {variantSections(report).map((section) => (
        <SectionView key={section.heading} section={section} />
      ))}
    </div>
  );
}

interface VariantCasesProps {
  variant: VariantReport;
  report: LocalRunReport;
  id: string;
  detail: Detail;
}

export function VariantCases({ variant, report, id, detail }: VariantCasesProps): VNode | null {
  if (variant.cases.length === 0) return null;
  const few = {
    ...detail,
    passesPerCase: Math.min(detail.passesPerCase, ITERATIONS_SHOWN),
    othersPerCase: Math.min(detail.othersPerCase, ITERATIONS_SHOWN),
  };
  return (
    <details class="file">
      <summary>
        <b class="name">Cases under {variant.name}</b>
        <small>{variant.file}</small>
      </summary>
      {variant.cases.map((row, index) => (
        <Case key={index} {...{ row, report, variant }} id={`${id}-${index}`} open={false} detail={few} />
      ))}
    </details>
  );
}
