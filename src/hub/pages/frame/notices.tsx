import type { VNode } from "preact";
import type { ApiError } from "../../http/errors.js";
import type { ShownReceipt } from "./receipts.js";

export function RefusalNotice({ error }: { error: ApiError }): VNode {
  return (
    <p class="callout refusal" role="alert">
      {error.message}
    </p>
  );
}

export function ReceiptNotice({ notice, secret, hadSecret, repeated }: ShownReceipt): VNode {
  return (
    <div class="callout receipt" role="status">
      <p>
        {notice}
        {repeated && " The form was sent more than once, and carried out once."}
        {hadSecret && !secret && " The secret was shown once, and cannot be shown again."}
      </p>
      {secret && (
        <>
          <b>Copy this now. It is not shown again.</b>
          <pre class="command">{secret}</pre>
        </>
      )}
    </div>
  );
}
