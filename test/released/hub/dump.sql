SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA public;
CREATE FUNCTION public.now_ms() RETURNS bigint
    LANGUAGE sql STABLE
    AS $$select (extract(epoch from statement_timestamp()) * 1000)::bigint$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.api_keys (
    id text NOT NULL,
    seq bigint NOT NULL,
    hash text NOT NULL,
    prefix text NOT NULL,
    name text NOT NULL,
    user_id text NOT NULL,
    project_id text,
    role text,
    can_manage boolean NOT NULL,
    created_at bigint DEFAULT public.now_ms() NOT NULL,
    last_used_at bigint,
    expires_at bigint,
    revoked_at bigint,
    CONSTRAINT api_keys_role_check CHECK ((role = ANY (ARRAY['viewer'::text, 'member'::text, 'admin'::text])))
);
ALTER TABLE public.api_keys ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.api_keys_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.budgets (
    project_id text NOT NULL,
    limit_usd double precision NOT NULL,
    period text NOT NULL,
    CONSTRAINT budgets_period_check CHECK ((period = ANY (ARRAY['month'::text, 'total'::text])))
);
CREATE TABLE public.check_repos (
    id text NOT NULL,
    seq bigint NOT NULL,
    project_id text NOT NULL,
    suite_id text NOT NULL,
    repo text NOT NULL,
    check_name text NOT NULL,
    outage_policy text NOT NULL,
    origin text NOT NULL,
    created_by text NOT NULL,
    created_at bigint DEFAULT public.now_ms() NOT NULL
);
ALTER TABLE public.check_repos ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.check_repos_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.checked_runs (
    check_id text NOT NULL,
    run_id text NOT NULL,
    run_number integer NOT NULL,
    state text NOT NULL,
    target text NOT NULL,
    cases json NOT NULL
);
CREATE TABLE public.checks (
    id text NOT NULL,
    repo_id text NOT NULL,
    commit_sha text NOT NULL,
    name text NOT NULL,
    revision integer DEFAULT 0 NOT NULL,
    due_at bigint DEFAULT public.now_ms(),
    not_before bigint DEFAULT 0 NOT NULL,
    claim integer DEFAULT 0 NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    delivery text DEFAULT 'pending'::text NOT NULL,
    problem text,
    shown text,
    run_id text,
    updated_at bigint DEFAULT public.now_ms() NOT NULL
);
CREATE TABLE public.hub_migrations (
    name text NOT NULL,
    release text NOT NULL
);
CREATE TABLE public.iterations (
    id text NOT NULL,
    run_id text NOT NULL,
    "position" integer NOT NULL,
    case_id text NOT NULL,
    model text NOT NULL,
    iteration_number integer NOT NULL,
    title text NOT NULL,
    provider text NOT NULL,
    expected_tool_calls json DEFAULT '[]'::json NOT NULL,
    may_have_written boolean DEFAULT false NOT NULL,
    status text DEFAULT 'pending'::text NOT NULL,
    outcome text,
    duration_ms double precision,
    cost json,
    result json,
    definition json
);
CREATE TABLE public.judge_scores (
    judgement_id text NOT NULL,
    iteration_id text NOT NULL,
    value double precision,
    passed boolean,
    reason text,
    was_cut boolean DEFAULT false NOT NULL
);
CREATE TABLE public.judgements (
    id text NOT NULL,
    run_id text NOT NULL,
    options json NOT NULL,
    model_used text NOT NULL,
    threshold double precision NOT NULL,
    status text DEFAULT 'pending'::text NOT NULL,
    error text,
    cost_usd double precision DEFAULT 0,
    claim integer DEFAULT 0 NOT NULL,
    claim_expires_at bigint DEFAULT 0 NOT NULL,
    lost_claims integer DEFAULT 0 NOT NULL,
    requested_by text NOT NULL,
    requested_at bigint DEFAULT public.now_ms() NOT NULL,
    completed_at bigint
);
CREATE TABLE public.memberships (
    project_id text NOT NULL,
    user_id text NOT NULL,
    role text NOT NULL,
    CONSTRAINT memberships_role_check CHECK ((role = ANY (ARRAY['viewer'::text, 'member'::text, 'admin'::text])))
);
CREATE TABLE public.model_leases (
    id text NOT NULL,
    hash text NOT NULL,
    project_id text NOT NULL,
    user_id text NOT NULL,
    key_id text,
    client_run_id text NOT NULL,
    model text NOT NULL,
    max_output_tokens integer NOT NULL,
    created_at bigint DEFAULT public.now_ms() NOT NULL,
    expires_at bigint NOT NULL,
    revoked_at bigint
);
CREATE TABLE public.model_usage (
    seq bigint NOT NULL,
    project_id text NOT NULL,
    user_id text NOT NULL,
    source text NOT NULL,
    source_id text NOT NULL,
    model text NOT NULL,
    calls integer NOT NULL,
    input_tokens bigint DEFAULT 0 NOT NULL,
    output_tokens bigint DEFAULT 0 NOT NULL,
    cache_read_tokens bigint DEFAULT 0 NOT NULL,
    cache_write_tokens bigint DEFAULT 0 NOT NULL,
    usd double precision,
    held_until bigint,
    created_at bigint DEFAULT public.now_ms() NOT NULL
);
ALTER TABLE public.model_usage ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.model_usage_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.project_prices (
    project_id text NOT NULL,
    prices json NOT NULL
);
CREATE TABLE public.projects (
    id text NOT NULL,
    seq bigint NOT NULL,
    name text NOT NULL,
    is_default boolean DEFAULT false NOT NULL,
    created_at bigint DEFAULT public.now_ms() NOT NULL,
    updated_at bigint DEFAULT public.now_ms() NOT NULL
);
ALTER TABLE public.projects ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.projects_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.run_details (
    run_id text NOT NULL,
    suite_source text,
    options json NOT NULL,
    progress json,
    decision json,
    issues json,
    report json
);
CREATE TABLE public.run_models (
    run_id text NOT NULL,
    model text NOT NULL,
    passed integer NOT NULL,
    failed integer NOT NULL,
    cost_usd double precision,
    p95_duration_ms double precision
);
CREATE TABLE public.run_servers (
    run_id text NOT NULL,
    name text NOT NULL,
    server_id text NOT NULL
);
CREATE TABLE public.runs (
    id text NOT NULL,
    seq bigint NOT NULL,
    project_id text NOT NULL,
    suite_id text NOT NULL,
    run_number integer NOT NULL,
    run_group_id text,
    source text NOT NULL,
    target json NOT NULL,
    models json DEFAULT '[]'::json NOT NULL,
    notes text,
    commit_sha text,
    branch text,
    idempotency_key text,
    parallel boolean DEFAULT false NOT NULL,
    partial boolean DEFAULT false NOT NULL,
    inference text,
    status text DEFAULT 'pending'::text NOT NULL,
    claim integer DEFAULT 0 NOT NULL,
    claimed_by text,
    claim_expires_at bigint,
    lost_claims integer DEFAULT 0 NOT NULL,
    metered_calls integer DEFAULT 0 NOT NULL,
    cancel_requested_at bigint,
    result text,
    verdict_policy_version integer,
    score_integrity text,
    error json,
    planned integer DEFAULT 0 NOT NULL,
    passed integer DEFAULT 0 NOT NULL,
    failed integer DEFAULT 0 NOT NULL,
    unmeasured integer DEFAULT 0 NOT NULL,
    cost_usd double precision,
    duration_ms double precision,
    p95_duration_ms double precision,
    created_by text NOT NULL,
    created_at bigint DEFAULT public.now_ms() NOT NULL,
    started_at bigint,
    completed_at bigint
);
ALTER TABLE public.runs ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.runs_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.servers (
    id text NOT NULL,
    seq bigint NOT NULL,
    project_id text NOT NULL,
    name text NOT NULL,
    url text NOT NULL,
    auth text NOT NULL,
    sealed_config text NOT NULL,
    created_at bigint DEFAULT public.now_ms() NOT NULL,
    updated_at bigint DEFAULT public.now_ms() NOT NULL
);
ALTER TABLE public.servers ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.servers_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.settings (
    name text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.suites (
    id text NOT NULL,
    seq bigint NOT NULL,
    project_id text NOT NULL,
    declared_suite_id text,
    name text NOT NULL,
    description text,
    source text,
    source_hash text,
    server_names json DEFAULT '[]'::json NOT NULL,
    cases integer DEFAULT 0 NOT NULL,
    enabled_cases integer DEFAULT 0 NOT NULL,
    last_run_number integer DEFAULT 0 NOT NULL,
    created_at bigint DEFAULT public.now_ms() NOT NULL,
    updated_at bigint DEFAULT public.now_ms() NOT NULL
);
ALTER TABLE public.suites ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.suites_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.tokens (
    hash text NOT NULL,
    kind text NOT NULL,
    login_id text NOT NULL,
    user_id text NOT NULL,
    key_id text,
    binding text,
    expires_at bigint NOT NULL
);
CREATE TABLE public.transcripts (
    iteration_id text NOT NULL,
    entries json,
    screenshot text
);
CREATE TABLE public.uploads (
    run_id text NOT NULL,
    facts json NOT NULL,
    tally json NOT NULL,
    heard_at bigint DEFAULT public.now_ms() NOT NULL
);
CREATE TABLE public.users (
    id text NOT NULL,
    seq bigint NOT NULL,
    email text NOT NULL,
    name text NOT NULL,
    is_admin boolean NOT NULL,
    password_hash text,
    created_at bigint DEFAULT public.now_ms() NOT NULL,
    removed_at bigint
);
ALTER TABLE public.users ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.users_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.waivers (
    id text NOT NULL,
    seq bigint NOT NULL,
    suite_id text NOT NULL,
    run_id text NOT NULL,
    reason text NOT NULL,
    expires_at bigint NOT NULL,
    created_by text NOT NULL,
    created_at bigint DEFAULT public.now_ms() NOT NULL,
    revoked_at bigint,
    revoked_by text
);
ALTER TABLE public.waivers ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.waivers_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
INSERT INTO public.api_keys OVERRIDING SYSTEM VALUE VALUES ('key_myejpxundabf7e190c7c', 1, 'd2a41081629372e132a86141c2df7219f0d675195ba5c2a0a34875ec74e04950', 'sk_451283', 'First start', 'usr_myejpxumb18125dd9c63', NULL, NULL, true, 1798901858976, 1798901859376, NULL, NULL);
INSERT INTO public.hub_migrations VALUES ('001-foundation', '0.1.0');
INSERT INTO public.hub_migrations VALUES ('002-gates', '0.1.0');
INSERT INTO public.hub_migrations VALUES ('003-checks', '0.1.0');
INSERT INTO public.hub_migrations VALUES ('004-uploads', '0.1.0');
INSERT INTO public.iterations VALUES ('itr_myejpylg1b68c9961166', 'run_myejpyleb210e963fa25', 0, 'finds', 'anthropic/claude-haiku-4.5', 1, 'finds a jar', 'anthropic', '[]', false, 'completed', 'passed', 28, '{"calls":2,"tokens":{"input":200,"output":40,"cacheRead":0,"cacheWrite":0},"usd":0.0004}', '{"iterationNumber":1,"status":"completed","taskVerdict":"passed","toolCalls":[{"toolName":"find","arguments":{"id":1}}],"policyBlocks":[],"scores":[{"scorerId":"legacy:test","role":"gating","status":"scored","passed":true},{"scorerId":"tool-match","role":"gating","status":"not_applicable"},{"scorerId":"predicate:responseContains#0","role":"gating","status":"scored","passed":true}],"stage":{"stageResults":[{"stage":"connection","state":"passed","reason":"observed"},{"stage":"discovery","state":"passed","reason":"observed"},{"stage":"selection","state":"passed","reason":"observed"},{"stage":"call","state":"notApplicable","reason":"notAuthored"},{"stage":"response","state":"notApplicable","reason":"notAuthored"},{"stage":"userValue","state":"passed","reason":"observed"}],"stageAnalyzerVersion":12},"durationMs":28,"tokens":{"input":200,"output":40,"total":240}}', NULL);
INSERT INTO public.iterations VALUES ('itr_myejpylgeecf681795fa', 'run_myejpyleb210e963fa25', 1, 'refuses', 'anthropic/claude-haiku-4.5', 1, 'lists the jars', 'anthropic', '[]', false, 'completed', 'failed', 2, '{"calls":1,"tokens":{"input":100,"output":20,"cacheRead":0,"cacheWrite":0},"usd":0.0002}', '{"iterationNumber":1,"status":"completed","taskVerdict":"failed","toolCalls":[],"policyBlocks":[],"scores":[{"scorerId":"legacy:test","role":"gating","status":"scored","passed":true},{"scorerId":"tool-match","role":"gating","status":"not_applicable"},{"scorerId":"predicate:responseContains#0","role":"gating","status":"scored","passed":false,"reason":"The answer does not contain the expected text.","expected":"Done","actual":"I cannot.","entries":[1],"pointer":"cases[1].steps[1].assertion"}],"stage":{"stageResults":[{"stage":"connection","state":"passed","reason":"observed"},{"stage":"discovery","state":"passed","reason":"observed"},{"stage":"selection","state":"notMeasured","reason":"noEvidenceCaptured"},{"stage":"call","state":"notApplicable","reason":"notAuthored"},{"stage":"response","state":"notApplicable","reason":"notAuthored"},{"stage":"userValue","state":"failed","reason":"predicateFailed","evidence":{"predicateReasons":["The answer does not contain the expected text."]}}],"stageAnalyzerVersion":12,"firstFailedStage":"userValue","failureCategory":"userValue"},"durationMs":2,"tokens":{"input":100,"output":20,"total":120}}', NULL);
INSERT INTO public.iterations VALUES ('itr_myejpzew685ada425fe7', 'run_myejpzeo970c58ab9b90', 0, 'finds', 'anthropic/claude-haiku-4.5', 1, 'finds a jar', 'anthropic', '[]', false, 'completed', 'passed', 18, '{"calls":2,"tokens":{"input":200,"output":40,"cacheRead":0,"cacheWrite":0},"usd":0.0004}', '{"iterationNumber":1,"status":"completed","taskVerdict":"passed","toolCalls":[{"toolName":"find","arguments":{"id":1}}],"policyBlocks":[],"scores":[{"scorerId":"legacy:test","role":"gating","status":"scored","passed":true},{"scorerId":"tool-match","role":"gating","status":"not_applicable"},{"scorerId":"predicate:responseContains#0","role":"gating","status":"scored","passed":true}],"stage":{"stageResults":[{"stage":"connection","state":"passed","reason":"observed"},{"stage":"discovery","state":"passed","reason":"observed"},{"stage":"selection","state":"passed","reason":"observed"},{"stage":"call","state":"notApplicable","reason":"notAuthored"},{"stage":"response","state":"notApplicable","reason":"notAuthored"},{"stage":"userValue","state":"passed","reason":"observed"}],"stageAnalyzerVersion":12},"durationMs":18,"tokens":{"input":200,"output":40,"total":240}}', NULL);
INSERT INTO public.iterations VALUES ('itr_myejpzew9d4caa8e53c3', 'run_myejpzeo970c58ab9b90', 1, 'refuses', 'anthropic/claude-haiku-4.5', 1, 'lists the jars', 'anthropic', '[]', false, 'completed', 'failed', 10, '{"calls":1,"tokens":{"input":100,"output":20,"cacheRead":0,"cacheWrite":0},"usd":0.0002}', '{"iterationNumber":1,"status":"completed","taskVerdict":"failed","toolCalls":[],"policyBlocks":[],"scores":[{"scorerId":"legacy:test","role":"gating","status":"scored","passed":true},{"scorerId":"tool-match","role":"gating","status":"not_applicable"},{"scorerId":"predicate:responseContains#0","role":"gating","status":"scored","passed":false,"reason":"The answer does not contain the expected text.","expected":"Done","actual":"I cannot.","entries":[1],"pointer":"cases[1].steps[1].assertion"}],"stage":{"stageResults":[{"stage":"connection","state":"passed","reason":"observed"},{"stage":"discovery","state":"passed","reason":"observed"},{"stage":"selection","state":"notMeasured","reason":"noEvidenceCaptured"},{"stage":"call","state":"notApplicable","reason":"notAuthored"},{"stage":"response","state":"notApplicable","reason":"notAuthored"},{"stage":"userValue","state":"failed","reason":"predicateFailed","evidence":{"predicateReasons":["The answer does not contain the expected text."]}}],"stageAnalyzerVersion":12,"firstFailedStage":"userValue","failureCategory":"userValue"},"durationMs":10,"tokens":{"input":100,"output":20,"total":120}}', NULL);
INSERT INTO public.model_usage OVERRIDING SYSTEM VALUE VALUES (1, 'prj_myejpxuje60fdf242687', 'usr_myejpxumb18125dd9c63', 'run', 'run_myejpyleb210e963fa25', 'anthropic/claude-haiku-4.5', 3, 300, 60, 0, 0, 0.0006000000000000001, NULL, 1798901860167);
INSERT INTO public.projects OVERRIDING SYSTEM VALUE VALUES ('prj_myejpxuje60fdf242687', 1, 'Default', true, 1798901858972, 1798901858972);
INSERT INTO public.run_details VALUES ('run_myejpyleb210e963fa25', 'schemaVersion: "2"
mode: agentWorkflow
reportingMode: standard
suite: { id: s_shelf, name: Shelf }
target: { servers: [{ name: jars }] }
defaults: { model: anthropic/claude-haiku-4.5, iterations: 1, passThreshold: 1, validity: {} }
cases:
  - id: finds
    title: finds a jar
    steps:
      - { id: s0, kind: prompt, prompt: find 1 }
      - { id: s1, kind: assert, assertion: { type: responseContains, needle: Done } }
  - id: refuses
    title: lists the jars
    steps:
      - { id: s0, kind: prompt, prompt: never }
      - { id: s1, kind: assert, assertion: { type: responseContains, needle: Done } }
', '{}', '{"version":1,"issues":[],"warnings":["The suite has no toolPolicy, so the model can call these destructive tools: close, remove. To block them, add `toolPolicy: { mode: default }` to its defaults."],"written":[],"cost":{"calls":3,"tokens":{"input":300,"output":60,"cacheRead":0,"cacheWrite":0},"usd":0.0006000000000000001}}', '{"verdictPolicyVersion":2,"verdict":"failed","reasons":["casePassRateBelowThreshold"],"validity":{"policy":{"coverage":{"kind":"allConfiguredTrialsAttempted","minGradeableTrials":1},"minCompletionRate":0.8,"maxEvaluatorErrorRate":0.1},"holds":true,"configuredTrials":2,"attemptedTrials":2,"eligibleTrials":2,"completionRate":{"state":"measured","value":1,"numerator":2,"denominator":2,"exclusions":{}},"evaluatorErrorRate":{"state":"measured","value":0,"numerator":0,"denominator":2,"exclusions":{}}},"cases":[{"caseId":"finds","configuredTrials":1,"attemptedTrials":1,"eligibleTrials":1,"passedTrials":1,"failedTrials":0,"effectivePassThreshold":1,"passRate":{"state":"measured","value":1,"numerator":1,"denominator":1,"exclusions":{}},"completionRate":{"state":"measured","value":1,"numerator":1,"denominator":1,"exclusions":{}},"observedStability":{"state":"measured","value":1,"numerator":1,"denominator":1,"exclusions":{}},"mixedVerdict":false,"verdict":"passed","reason":"casePassRateMetThreshold"},{"caseId":"refuses","configuredTrials":1,"attemptedTrials":1,"eligibleTrials":1,"passedTrials":0,"failedTrials":1,"effectivePassThreshold":1,"passRate":{"state":"measured","value":0,"numerator":0,"denominator":1,"exclusions":{}},"completionRate":{"state":"measured","value":1,"numerator":1,"denominator":1,"exclusions":{}},"observedStability":{"state":"measured","value":1,"numerator":1,"denominator":1,"exclusions":{}},"mixedVerdict":false,"verdict":"failed","reason":"casePassRateBelowThreshold"}]}', '[]', '{"schemaVersion":1,"kind":"eval-local-run","passed":false,"verdict":"failed","summary":{"total":2,"passed":1,"failed":1,"byCategory":{"eval-case":{"total":2,"passed":1,"failed":1}}},"cases":[{"id":"finds","title":"finds a jar","category":"eval-case","passed":true,"durationMs":28,"details":{"caseId":"finds","verdict":"passed","model":"anthropic/claude-haiku-4.5","rail":"byok","iterations":[{"iteration":1,"status":"completed","taskVerdict":"passed"}]}},{"id":"refuses","title":"lists the jars","category":"eval-case","passed":false,"durationMs":2,"details":{"caseId":"refuses","verdict":"failed","model":"anthropic/claude-haiku-4.5","rail":"byok","iterations":[{"iteration":1,"status":"completed","taskVerdict":"failed"}]},"error":"0/1 passed, needs 100%. responseContains: The answer does not contain the expected text."}],"durationMs":186,"metadata":{"schemaVersion":1,"verdictAuthority":"local-policy-v2","verdictPolicyVersion":2,"execution":{"mode":"local","engine":"emulated","host":{"templateId":null},"sdkVersion":"0.1.0","evaluatorVersion":"predicates-v1","declaredHosts":[],"declaredEnvironment":null,"servers":[{"name":"jars","source":"hub","transport":"http"}],"settings":{"concurrency":1,"iterationTimeoutMs":120000,"maxSteps":10,"setupTimeoutMs":30000,"systemPrompt":"default","temperature":null}},"verdict":"failed","decision":{"verdictPolicyVersion":2,"verdict":"failed","reasons":["casePassRateBelowThreshold"],"validity":{"policy":{"coverage":{"kind":"allConfiguredTrialsAttempted","minGradeableTrials":1},"minCompletionRate":0.8,"maxEvaluatorErrorRate":0.1},"holds":true,"configuredTrials":2,"attemptedTrials":2,"eligibleTrials":2,"completionRate":{"state":"measured","value":1,"numerator":2,"denominator":2,"exclusions":{}},"evaluatorErrorRate":{"state":"measured","value":0,"numerator":0,"denominator":2,"exclusions":{}}},"cases":[{"caseId":"finds","configuredTrials":1,"attemptedTrials":1,"eligibleTrials":1,"passedTrials":1,"failedTrials":0,"effectivePassThreshold":1,"passRate":{"state":"measured","value":1,"numerator":1,"denominator":1,"exclusions":{}},"completionRate":{"state":"measured","value":1,"numerator":1,"denominator":1,"exclusions":{}},"observedStability":{"state":"measured","value":1,"numerator":1,"denominator":1,"exclusions":{}},"mixedVerdict":false,"verdict":"passed","reason":"casePassRateMetThreshold"},{"caseId":"refuses","configuredTrials":1,"attemptedTrials":1,"eligibleTrials":1,"passedTrials":0,"failedTrials":1,"effectivePassThreshold":1,"passRate":{"state":"measured","value":0,"numerator":0,"denominator":1,"exclusions":{}},"completionRate":{"state":"measured","value":1,"numerator":1,"denominator":1,"exclusions":{}},"observedStability":{"state":"measured","value":1,"numerator":1,"denominator":1,"exclusions":{}},"mixedVerdict":false,"verdict":"failed","reason":"casePassRateBelowThreshold"}]},"termination":"completed","complete":true,"issues":[],"warnings":["The suite has no toolPolicy, so the model can call these destructive tools: close, remove. To block them, add `toolPolicy: { mode: default }` to its defaults."],"population":{"unit":"case","cases":2,"configuredIterations":2,"executedIterations":2,"notStartedIterations":0},"suite":{"id":"s_shelf","name":"Shelf","schemaVersion":"2","sourceHash":"6e381b69d0ca2517cd629260f7517bb1d8a31059299e8c9e3145ba9d859ecf42"},"selection":{"requested":null,"selected":["finds","refuses"],"skipped":[]},"cases":[{"caseId":"finds","title":"finds a jar","isNegativeTest":false,"declaredModel":"anthropic/claude-haiku-4.5","effectiveModel":"anthropic/claude-haiku-4.5","rail":"byok","provider":"anthropic","configuredIterations":1,"passThreshold":1,"definitionHash":"4d99eee91e8cf096be4bd40e2b2b1a378b142f22133f770507372497bda9b271","evaluationConfigHash":"82c7c8ea29a2fcd96d9cf4d0801cd94afc2f266abae223fad853d9a119768c02","scorerIds":["legacy:test","tool-match","predicate:responseContains#0"],"judge":{"configured":false,"effective":{"enabled":true,"autoRun":true,"role":"advisory"},"run":false,"skipReason":"notRequested"},"state":"completed","iterations":[{"iterationNumber":1,"status":"completed","taskVerdict":"passed","toolCalls":[{"toolName":"find","arguments":{"id":1}}],"policyBlocks":[],"scores":[{"scorerId":"legacy:test","role":"gating","status":"scored","passed":true},{"scorerId":"tool-match","role":"gating","status":"not_applicable"},{"scorerId":"predicate:responseContains#0","role":"gating","status":"scored","passed":true}],"stage":{"stageResults":[{"stage":"connection","state":"passed","reason":"observed"},{"stage":"discovery","state":"passed","reason":"observed"},{"stage":"selection","state":"passed","reason":"observed"},{"stage":"call","state":"notApplicable","reason":"notAuthored"},{"stage":"response","state":"notApplicable","reason":"notAuthored"},{"stage":"userValue","state":"passed","reason":"observed"}],"stageAnalyzerVersion":12},"durationMs":28,"tokens":{"input":200,"output":40,"total":240}}],"cost":{"calls":2,"tokens":{"input":200,"output":40,"cacheRead":0,"cacheWrite":0},"usd":0.0004},"frames":{},"verdict":"passed"},{"caseId":"refuses","title":"lists the jars","isNegativeTest":false,"declaredModel":"anthropic/claude-haiku-4.5","effectiveModel":"anthropic/claude-haiku-4.5","rail":"byok","provider":"anthropic","configuredIterations":1,"passThreshold":1,"definitionHash":"f6b877f78d47fa302a13fee43e890b40ce6089f587b3ea93da64eb8b29c7df1d","evaluationConfigHash":"82c7c8ea29a2fcd96d9cf4d0801cd94afc2f266abae223fad853d9a119768c02","scorerIds":["legacy:test","tool-match","predicate:responseContains#0"],"judge":{"configured":false,"effective":{"enabled":true,"autoRun":true,"role":"advisory"},"run":false,"skipReason":"notRequested"},"state":"completed","iterations":[{"iterationNumber":1,"status":"completed","taskVerdict":"failed","toolCalls":[],"policyBlocks":[],"scores":[{"scorerId":"legacy:test","role":"gating","status":"scored","passed":true},{"scorerId":"tool-match","role":"gating","status":"not_applicable"},{"scorerId":"predicate:responseContains#0","role":"gating","status":"scored","passed":false,"reason":"The answer does not contain the expected text.","expected":"Done","actual":"I cannot.","entries":[1],"pointer":"cases[1].steps[1].assertion"}],"stage":{"stageResults":[{"stage":"connection","state":"passed","reason":"observed"},{"stage":"discovery","state":"passed","reason":"observed"},{"stage":"selection","state":"notMeasured","reason":"noEvidenceCaptured"},{"stage":"call","state":"notApplicable","reason":"notAuthored"},{"stage":"response","state":"notApplicable","reason":"notAuthored"},{"stage":"userValue","state":"failed","reason":"predicateFailed","evidence":{"predicateReasons":["The answer does not contain the expected text."]}}],"stageAnalyzerVersion":12,"firstFailedStage":"userValue","failureCategory":"userValue"},"durationMs":2,"tokens":{"input":100,"output":20,"total":120}}],"cost":{"calls":1,"tokens":{"input":100,"output":20,"cacheRead":0,"cacheWrite":0},"usd":0.0002},"frames":{"cases[1].steps[1].assertion":{"line":17,"column":44,"firstLine":17,"lines":["      - { id: s1, kind: assert, assertion: { type: responseContains, needle: Done } }"]}},"verdict":"failed"}],"toolPolicy":{"declared":null,"snapshot":null,"blocks":[]},"upload":{"requested":false,"declaredReportingMode":"standard","note":"Upload was off: no result left this machine."}},"run":{"startedAt":"2027-01-02T14:57:39.961Z","inference":"live","cost":{"calls":3,"tokens":{"input":300,"output":60,"cacheRead":0,"cacheWrite":0},"usd":0.0006000000000000001,"pricesAsOf":"2027-01-02"},"scheduling":{"mode":"ordered","discarded":{"calls":0,"tokens":{"input":0,"output":0,"cacheRead":0,"cacheWrite":0},"usd":0},"heldBackBy":[]},"coverage":{"tools":8,"untested":["file","get","close","remove","list","count","stats"],"confusions":[]},"tools":[{"server":"jars","name":"file","hash":"5c20e86a1613e58eb81fe991f72c85edc35081f1b424eed72de87e19ad45be4d"},{"server":"jars","name":"get","hash":"9766b8800263f280acd014ecc32742ddc6d44b5d928471b59c9b1afd6d0a05ac"},{"server":"jars","name":"close","hash":"1b31e45f5b4748663398bc77db56f684c97381f765e15876498d48cb83cd611f"},{"server":"jars","name":"remove","hash":"5dbb0c2999be569a36798ab9ae4eef73691b04bb083edca26695a2bbef7f29d0"},{"server":"jars","name":"find","hash":"cbcb555e0dfae1859c701ab9f9d39cb402091f77d6074170fbafeab4398bbc7a"},{"server":"jars","name":"list","hash":"64b745e30f2b1760ad17e2f8226fa7eabb50ae2881d3b2b709d6e6d772238484"},{"server":"jars","name":"count","hash":"5b2fc9cfe7135e94ab772a43279a99043f40d1b2a1635ef74df27dd22d363dc8"},{"server":"jars","name":"stats","hash":"1c56c6bcd3648f6abc0d5fbb7f5d2b6174a92a96006409d84f27d5408e973ec2"}]}}');
INSERT INTO public.run_details VALUES ('run_myejpzeo970c58ab9b90', NULL, '{"passCriteria":{}}', NULL, '{"verdictPolicyVersion":2,"verdict":"failed","reasons":["casePassRateBelowThreshold"],"validity":{"policy":{"coverage":{"kind":"allConfiguredTrialsAttempted","minGradeableTrials":1},"minCompletionRate":0.8,"maxEvaluatorErrorRate":0.1},"holds":true,"configuredTrials":2,"attemptedTrials":2,"eligibleTrials":2,"completionRate":{"state":"measured","value":1,"numerator":2,"denominator":2,"exclusions":{}},"evaluatorErrorRate":{"state":"measured","value":0,"numerator":0,"denominator":2,"exclusions":{}}},"cases":[{"caseId":"finds","configuredTrials":1,"attemptedTrials":1,"eligibleTrials":1,"passedTrials":1,"failedTrials":0,"effectivePassThreshold":1,"passRate":{"state":"measured","value":1,"numerator":1,"denominator":1,"exclusions":{}},"completionRate":{"state":"measured","value":1,"numerator":1,"denominator":1,"exclusions":{}},"observedStability":{"state":"measured","value":1,"numerator":1,"denominator":1,"exclusions":{}},"mixedVerdict":false,"verdict":"passed","reason":"casePassRateMetThreshold"},{"caseId":"refuses","configuredTrials":1,"attemptedTrials":1,"eligibleTrials":1,"passedTrials":0,"failedTrials":1,"effectivePassThreshold":1,"passRate":{"state":"measured","value":0,"numerator":0,"denominator":1,"exclusions":{}},"completionRate":{"state":"measured","value":1,"numerator":1,"denominator":1,"exclusions":{}},"observedStability":{"state":"measured","value":1,"numerator":1,"denominator":1,"exclusions":{}},"mixedVerdict":false,"verdict":"failed","reason":"casePassRateBelowThreshold"}]}', '[]', '{"schemaVersion":1,"kind":"eval-local-run","passed":false,"verdict":"failed","summary":{"total":2,"passed":1,"failed":1,"byCategory":{"eval-case":{"total":2,"passed":1,"failed":1}}},"cases":[{"id":"finds","title":"finds a jar","category":"eval-case","passed":true,"durationMs":18,"details":{"caseId":"finds","verdict":"passed","model":"anthropic/claude-haiku-4.5","rail":"byok","iterations":[{"iteration":1,"status":"completed","taskVerdict":"passed"}]}},{"id":"refuses","title":"lists the jars","category":"eval-case","passed":false,"durationMs":10,"details":{"caseId":"refuses","verdict":"failed","model":"anthropic/claude-haiku-4.5","rail":"byok","iterations":[{"iteration":1,"status":"completed","taskVerdict":"failed"}]},"error":"0/1 passed, needs 100%. responseContains: The answer does not contain the expected text."}],"durationMs":134,"metadata":{"schemaVersion":1,"verdictAuthority":"local-policy-v2","verdictPolicyVersion":2,"execution":{"mode":"local","engine":"emulated","host":{"templateId":null},"sdkVersion":"0.1.0","evaluatorVersion":"predicates-v1","declaredHosts":[],"declaredEnvironment":null,"servers":[{"name":"jars","source":"--url","transport":"http"}],"settings":{"concurrency":1,"iterationTimeoutMs":120000,"maxSteps":10,"setupTimeoutMs":30000,"systemPrompt":"default","temperature":null}},"verdict":"failed","decision":{"verdictPolicyVersion":2,"verdict":"failed","reasons":["casePassRateBelowThreshold"],"validity":{"policy":{"coverage":{"kind":"allConfiguredTrialsAttempted","minGradeableTrials":1},"minCompletionRate":0.8,"maxEvaluatorErrorRate":0.1},"holds":true,"configuredTrials":2,"attemptedTrials":2,"eligibleTrials":2,"completionRate":{"state":"measured","value":1,"numerator":2,"denominator":2,"exclusions":{}},"evaluatorErrorRate":{"state":"measured","value":0,"numerator":0,"denominator":2,"exclusions":{}}},"cases":[{"caseId":"finds","configuredTrials":1,"attemptedTrials":1,"eligibleTrials":1,"passedTrials":1,"failedTrials":0,"effectivePassThreshold":1,"passRate":{"state":"measured","value":1,"numerator":1,"denominator":1,"exclusions":{}},"completionRate":{"state":"measured","value":1,"numerator":1,"denominator":1,"exclusions":{}},"observedStability":{"state":"measured","value":1,"numerator":1,"denominator":1,"exclusions":{}},"mixedVerdict":false,"verdict":"passed","reason":"casePassRateMetThreshold"},{"caseId":"refuses","configuredTrials":1,"attemptedTrials":1,"eligibleTrials":1,"passedTrials":0,"failedTrials":1,"effectivePassThreshold":1,"passRate":{"state":"measured","value":0,"numerator":0,"denominator":1,"exclusions":{}},"completionRate":{"state":"measured","value":1,"numerator":1,"denominator":1,"exclusions":{}},"observedStability":{"state":"measured","value":1,"numerator":1,"denominator":1,"exclusions":{}},"mixedVerdict":false,"verdict":"failed","reason":"casePassRateBelowThreshold"}]},"termination":"completed","complete":true,"issues":[],"warnings":["The suite has no toolPolicy, so the model can call these destructive tools: close, remove. To block them, add `toolPolicy: { mode: default }` to its defaults."],"population":{"unit":"case","cases":2,"configuredIterations":2,"executedIterations":2,"notStartedIterations":0},"suite":{"id":"s_shelf","name":"Shelf","schemaVersion":"2","sourceHash":"6e381b69d0ca2517cd629260f7517bb1d8a31059299e8c9e3145ba9d859ecf42"},"selection":{"requested":null,"selected":["finds","refuses"],"skipped":[]},"cases":[{"caseId":"finds","title":"finds a jar","isNegativeTest":false,"declaredModel":"anthropic/claude-haiku-4.5","effectiveModel":"anthropic/claude-haiku-4.5","rail":"byok","provider":"anthropic","configuredIterations":1,"passThreshold":1,"definitionHash":"4d99eee91e8cf096be4bd40e2b2b1a378b142f22133f770507372497bda9b271","evaluationConfigHash":"82c7c8ea29a2fcd96d9cf4d0801cd94afc2f266abae223fad853d9a119768c02","scorerIds":["legacy:test","tool-match","predicate:responseContains#0"],"judge":{"configured":false,"effective":{"enabled":true,"autoRun":true,"role":"advisory"},"run":false,"skipReason":"notRequested"},"state":"completed","iterations":[{"iterationNumber":1,"status":"completed","taskVerdict":"passed","toolCalls":[{"toolName":"find","arguments":{"id":1}}],"policyBlocks":[],"scores":[{"scorerId":"legacy:test","role":"gating","status":"scored","passed":true},{"scorerId":"tool-match","role":"gating","status":"not_applicable"},{"scorerId":"predicate:responseContains#0","role":"gating","status":"scored","passed":true}],"stage":{"stageResults":[{"stage":"connection","state":"passed","reason":"observed"},{"stage":"discovery","state":"passed","reason":"observed"},{"stage":"selection","state":"passed","reason":"observed"},{"stage":"call","state":"notApplicable","reason":"notAuthored"},{"stage":"response","state":"notApplicable","reason":"notAuthored"},{"stage":"userValue","state":"passed","reason":"observed"}],"stageAnalyzerVersion":12},"durationMs":18,"tokens":{"input":200,"output":40,"total":240}}],"cost":{"calls":2,"tokens":{"input":200,"output":40,"cacheRead":0,"cacheWrite":0},"usd":0.0004},"frames":{},"verdict":"passed"},{"caseId":"refuses","title":"lists the jars","isNegativeTest":false,"declaredModel":"anthropic/claude-haiku-4.5","effectiveModel":"anthropic/claude-haiku-4.5","rail":"byok","provider":"anthropic","configuredIterations":1,"passThreshold":1,"definitionHash":"f6b877f78d47fa302a13fee43e890b40ce6089f587b3ea93da64eb8b29c7df1d","evaluationConfigHash":"82c7c8ea29a2fcd96d9cf4d0801cd94afc2f266abae223fad853d9a119768c02","scorerIds":["legacy:test","tool-match","predicate:responseContains#0"],"judge":{"configured":false,"effective":{"enabled":true,"autoRun":true,"role":"advisory"},"run":false,"skipReason":"notRequested"},"state":"completed","iterations":[{"iterationNumber":1,"status":"completed","taskVerdict":"failed","toolCalls":[],"policyBlocks":[],"scores":[{"scorerId":"legacy:test","role":"gating","status":"scored","passed":true},{"scorerId":"tool-match","role":"gating","status":"not_applicable"},{"scorerId":"predicate:responseContains#0","role":"gating","status":"scored","passed":false,"reason":"The answer does not contain the expected text.","expected":"Done","actual":"I cannot.","entries":[1],"pointer":"cases[1].steps[1].assertion"}],"stage":{"stageResults":[{"stage":"connection","state":"passed","reason":"observed"},{"stage":"discovery","state":"passed","reason":"observed"},{"stage":"selection","state":"notMeasured","reason":"noEvidenceCaptured"},{"stage":"call","state":"notApplicable","reason":"notAuthored"},{"stage":"response","state":"notApplicable","reason":"notAuthored"},{"stage":"userValue","state":"failed","reason":"predicateFailed","evidence":{"predicateReasons":["The answer does not contain the expected text."]}}],"stageAnalyzerVersion":12,"firstFailedStage":"userValue","failureCategory":"userValue"},"durationMs":10,"tokens":{"input":100,"output":20,"total":120}}],"cost":{"calls":1,"tokens":{"input":100,"output":20,"cacheRead":0,"cacheWrite":0},"usd":0.0002},"frames":{"cases[1].steps[1].assertion":{"line":17,"column":44,"firstLine":17,"lines":["      - { id: s1, kind: assert, assertion: { type: responseContains, needle: Done } }"]}},"verdict":"failed"}],"toolPolicy":{"declared":null,"snapshot":null,"blocks":[]},"upload":{"requested":false,"declaredReportingMode":"standard","note":"Upload was off: no result left this machine."}},"run":{"startedAt":"2027-01-02T14:57:40.451Z","file":"suite.yaml","inference":"live","cost":{"calls":3,"tokens":{"input":300,"output":60,"cacheRead":0,"cacheWrite":0},"usd":0.0006000000000000001,"pricesAsOf":"2027-01-02"},"scheduling":{"mode":"ordered","discarded":{"calls":0,"tokens":{"input":0,"output":0,"cacheRead":0,"cacheWrite":0},"usd":0},"heldBackBy":[]},"coverage":{"tools":8,"untested":["file","get","close","remove","list","count","stats"],"confusions":[]},"tools":[{"server":"jars","name":"file","hash":"5c20e86a1613e58eb81fe991f72c85edc35081f1b424eed72de87e19ad45be4d"},{"server":"jars","name":"get","hash":"9766b8800263f280acd014ecc32742ddc6d44b5d928471b59c9b1afd6d0a05ac"},{"server":"jars","name":"close","hash":"1b31e45f5b4748663398bc77db56f684c97381f765e15876498d48cb83cd611f"},{"server":"jars","name":"remove","hash":"5dbb0c2999be569a36798ab9ae4eef73691b04bb083edca26695a2bbef7f29d0"},{"server":"jars","name":"find","hash":"cbcb555e0dfae1859c701ab9f9d39cb402091f77d6074170fbafeab4398bbc7a"},{"server":"jars","name":"list","hash":"64b745e30f2b1760ad17e2f8226fa7eabb50ae2881d3b2b709d6e6d772238484"},{"server":"jars","name":"count","hash":"5b2fc9cfe7135e94ab772a43279a99043f40d1b2a1635ef74df27dd22d363dc8"},{"server":"jars","name":"stats","hash":"1c56c6bcd3648f6abc0d5fbb7f5d2b6174a92a96006409d84f27d5408e973ec2"}]}}');
INSERT INTO public.run_models VALUES ('run_myejpyleb210e963fa25', 'anthropic/claude-haiku-4.5', 1, 1, 0.0006000000000000001, 26.7);
INSERT INTO public.run_models VALUES ('run_myejpzeo970c58ab9b90', 'anthropic/claude-haiku-4.5', 1, 1, 0.0006000000000000001, 17.6);
INSERT INTO public.run_servers VALUES ('run_myejpyleb210e963fa25', 'jars', 'srv_myejpy6j9792dea1b566');
INSERT INTO public.runs OVERRIDING SYSTEM VALUE VALUES ('run_myejpyleb210e963fa25', 1, 'prj_myejpxuje60fdf242687', 'suite_myejpykr7a6b8e56dbaa', 1, NULL, 'api', '{"servers":[{"id":"srv_myejpy6j9792dea1b566","name":"jars","url":"http://127.0.0.1:35931/mcp"}]}', '["anthropic/claude-haiku-4.5"]', NULL, NULL, NULL, 'f96365a2-571e-4600-93bf-d02d6bb2b5c1', false, false, 'live', 'completed', 1, NULL, NULL, 0, 3, NULL, 'failed', 2, 'valid', NULL, 2, 1, 1, 0, 0.0006000000000000001, 186, 26.7, 'usr_myejpxumb18125dd9c63', 1798901859940, 1798901859961, 1798901860177);
INSERT INTO public.runs OVERRIDING SYSTEM VALUE VALUES ('run_myejpzeo970c58ab9b90', 2, 'prj_myejpxuje60fdf242687', 'suite_myejpykr7a6b8e56dbaa', 2, NULL, 'sdk', '{"servers":[{"name":"jars"}]}', '["anthropic/claude-haiku-4.5"]', NULL, NULL, NULL, 'upload/0b2501fc29e2dd016ab573f902e3a8929744def580027bcbb15a1b8114bb6a2e', false, false, 'live', 'completed', 0, NULL, NULL, 0, 0, NULL, 'failed', 2, 'valid', NULL, 2, 1, 1, 0, 0.0006000000000000001, 134, 17.6, 'usr_myejpxumb18125dd9c63', 1798901860993, 1798901860999, 1798901861005);
INSERT INTO public.servers OVERRIDING SYSTEM VALUE VALUES ('srv_myejpy6j9792dea1b566', 1, 'prj_myejpxuje60fdf242687', 'jars', 'http://127.0.0.1:35931/mcp', 'none', 'v1.4vP98KlWfJ7b7ZdjeM3z60gju/Fhs54qW5jk01jfpzDKpYyVTo3xgDcclFim0HOGzxBvOOY/E9aMmU9h2koSy2JV00yg7HYmy1aGek8=', 1798901859405, 1798901859405);
INSERT INTO public.settings VALUES ('secretKeyCheck', '7b6aede0402414527330d0cfff3ba8c3d280c9f75a357d7c7a3c0f1e25dd3cda');
INSERT INTO public.settings VALUES ('organizationId', 'org_myejpxtca9b1f06ebc38');
INSERT INTO public.suites OVERRIDING SYSTEM VALUE VALUES ('suite_myejpykr7a6b8e56dbaa', 1, 'prj_myejpxuje60fdf242687', 's_shelf', 'Shelf', NULL, 'schemaVersion: "2"
mode: agentWorkflow
reportingMode: standard
suite: { id: s_shelf, name: Shelf }
target: { servers: [{ name: jars }] }
defaults: { model: anthropic/claude-haiku-4.5, iterations: 1, passThreshold: 1, validity: {} }
cases:
  - id: finds
    title: finds a jar
    steps:
      - { id: s0, kind: prompt, prompt: find 1 }
      - { id: s1, kind: assert, assertion: { type: responseContains, needle: Done } }
  - id: refuses
    title: lists the jars
    steps:
      - { id: s0, kind: prompt, prompt: never }
      - { id: s1, kind: assert, assertion: { type: responseContains, needle: Done } }
', '6e381b69d0ca2517cd629260f7517bb1d8a31059299e8c9e3145ba9d859ecf42', '["jars"]', 2, 2, 2, 1798901859917, 1798901859917);
INSERT INTO public.transcripts VALUES ('itr_myejpylg1b68c9961166', '[{"kind":"prompt","step":0,"text":"find 1"},{"kind":"reply","step":0,"text":"","calls":[{"id":"c00000100","toolName":"find","arguments":{"id":1}}],"finish":"stop","rawFinish":"tool_use","usage":{"input":100,"output":20,"cacheRead":0,"cacheWrite":0},"durationMs":8},{"kind":"call","step":0,"id":"c00000100","toolName":"find","arguments":{"id":1},"origin":"model","server":"jars","outcome":{"kind":"result","result":{"content":[{"type":"text","text":"found"}]}},"durationMs":19},{"kind":"reply","step":0,"text":"Done: {\"name\":\"find\",\"text\":\"found\",\"isError\":false}","calls":[],"finish":"stop","rawFinish":"end_turn","usage":{"input":100,"output":20,"cacheRead":0,"cacheWrite":0},"durationMs":1}]', NULL);
INSERT INTO public.transcripts VALUES ('itr_myejpylgeecf681795fa', '[{"kind":"prompt","step":0,"text":"never"},{"kind":"reply","step":0,"text":"I cannot.","calls":[],"finish":"stop","rawFinish":"end_turn","usage":{"input":100,"output":20,"cacheRead":0,"cacheWrite":0},"durationMs":2}]', NULL);
INSERT INTO public.transcripts VALUES ('itr_myejpzew685ada425fe7', '[{"kind":"prompt","step":0,"text":"find 1"},{"kind":"reply","step":0,"text":"","calls":[{"id":"c00000400","toolName":"find","arguments":{"id":1}}],"finish":"stop","rawFinish":"tool_use","usage":{"input":100,"output":20,"cacheRead":0,"cacheWrite":0},"durationMs":2},{"kind":"call","step":0,"id":"c00000400","toolName":"find","arguments":{"id":1},"origin":"model","server":"jars","outcome":{"kind":"result","result":{"content":[{"type":"text","text":"found"}]}},"durationMs":13},{"kind":"reply","step":0,"text":"Done: {\"name\":\"find\",\"text\":\"found\",\"isError\":false}","calls":[],"finish":"stop","rawFinish":"end_turn","usage":{"input":100,"output":20,"cacheRead":0,"cacheWrite":0},"durationMs":3}]', NULL);
INSERT INTO public.transcripts VALUES ('itr_myejpzew9d4caa8e53c3', '[{"kind":"prompt","step":0,"text":"never"},{"kind":"reply","step":0,"text":"I cannot.","calls":[],"finish":"stop","rawFinish":"end_turn","usage":{"input":100,"output":20,"cacheRead":0,"cacheWrite":0},"durationMs":10}]', NULL);
INSERT INTO public.uploads VALUES ('run_myejpzeo970c58ab9b90', '{"externalRunId":"local_cd14bb84d274","framework":"mcp-verdict test","tags":[],"ci":{}}', '{"open":0,"unscored":0,"contradicted":0,"durationMs":0}', 1798901860998);
INSERT INTO public.users OVERRIDING SYSTEM VALUE VALUES ('usr_myejpxumb18125dd9c63', 1, 'owner@localhost', 'Owner', true, NULL, 1798901858975, NULL);
INSERT INTO public.users OVERRIDING SYSTEM VALUE VALUES ('usr_myejpya9594b3100c481', 2, 'ada@example.com', 'ada@example.com', false, 'v1.27f74cc780d7934e25af121d8ddd71ee.7acf945da3a1a9ef6bbcc909897476251a59ae86802768e899de691ef5f3d2eb', 1798901859704, NULL);
SELECT pg_catalog.setval('public.api_keys_seq_seq', 1, true);
SELECT pg_catalog.setval('public.check_repos_seq_seq', 1, false);
SELECT pg_catalog.setval('public.model_usage_seq_seq', 1, true);
SELECT pg_catalog.setval('public.projects_seq_seq', 1, true);
SELECT pg_catalog.setval('public.runs_seq_seq', 2, true);
SELECT pg_catalog.setval('public.servers_seq_seq', 1, true);
SELECT pg_catalog.setval('public.suites_seq_seq', 2, true);
SELECT pg_catalog.setval('public.users_seq_seq', 2, true);
SELECT pg_catalog.setval('public.waivers_seq_seq', 1, false);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.budgets
    ADD CONSTRAINT budgets_pkey PRIMARY KEY (project_id);
ALTER TABLE ONLY public.check_repos
    ADD CONSTRAINT check_repos_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.checked_runs
    ADD CONSTRAINT checked_runs_pkey PRIMARY KEY (check_id, run_id);
ALTER TABLE ONLY public.checks
    ADD CONSTRAINT checks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.checks
    ADD CONSTRAINT checks_repo_id_commit_sha_name_key UNIQUE (repo_id, commit_sha, name);
ALTER TABLE ONLY public.hub_migrations
    ADD CONSTRAINT hub_migrations_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.iterations
    ADD CONSTRAINT iterations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.iterations
    ADD CONSTRAINT iterations_run_id_case_id_model_iteration_number_key UNIQUE (run_id, case_id, model, iteration_number);
ALTER TABLE ONLY public.iterations
    ADD CONSTRAINT iterations_run_id_position_key UNIQUE (run_id, "position");
ALTER TABLE ONLY public.judge_scores
    ADD CONSTRAINT judge_scores_pkey PRIMARY KEY (iteration_id);
ALTER TABLE ONLY public.judgements
    ADD CONSTRAINT judgements_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.judgements
    ADD CONSTRAINT judgements_run_id_key UNIQUE (run_id);
ALTER TABLE ONLY public.memberships
    ADD CONSTRAINT memberships_pkey PRIMARY KEY (project_id, user_id);
ALTER TABLE ONLY public.model_leases
    ADD CONSTRAINT model_leases_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.model_leases
    ADD CONSTRAINT model_leases_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.model_usage
    ADD CONSTRAINT model_usage_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.project_prices
    ADD CONSTRAINT project_prices_pkey PRIMARY KEY (project_id);
ALTER TABLE ONLY public.projects
    ADD CONSTRAINT projects_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.run_details
    ADD CONSTRAINT run_details_pkey PRIMARY KEY (run_id);
ALTER TABLE ONLY public.run_models
    ADD CONSTRAINT run_models_pkey PRIMARY KEY (run_id, model);
ALTER TABLE ONLY public.run_servers
    ADD CONSTRAINT run_servers_pkey PRIMARY KEY (run_id, name);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_suite_id_run_number_key UNIQUE (suite_id, run_number);
ALTER TABLE ONLY public.servers
    ADD CONSTRAINT servers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.settings
    ADD CONSTRAINT settings_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.suites
    ADD CONSTRAINT suites_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.suites
    ADD CONSTRAINT suites_project_id_declared_suite_id_key UNIQUE (project_id, declared_suite_id);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.transcripts
    ADD CONSTRAINT transcripts_pkey PRIMARY KEY (iteration_id);
ALTER TABLE ONLY public.uploads
    ADD CONSTRAINT uploads_pkey PRIMARY KEY (run_id);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.waivers
    ADD CONSTRAINT waivers_pkey PRIMARY KEY (id);
CREATE UNIQUE INDEX check_repos_lower_lower1_idx ON public.check_repos USING btree (lower((repo COLLATE "C")), lower((check_name COLLATE "C")));
CREATE UNIQUE INDEX check_repos_suite_id_lower_idx ON public.check_repos USING btree (suite_id, lower((repo COLLATE "C")));
CREATE INDEX checked_runs_run_id_idx ON public.checked_runs USING btree (run_id);
CREATE INDEX checks_due_at_idx ON public.checks USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX checks_repo_id_updated_at_idx ON public.checks USING btree (repo_id, updated_at);
CREATE INDEX checks_repo_id_updated_at_idx1 ON public.checks USING btree (repo_id, updated_at) WHERE (delivery <> 'published'::text);
CREATE INDEX judge_scores_judgement_id_iteration_id_idx ON public.judge_scores USING btree (judgement_id, iteration_id);
CREATE INDEX judgements_requested_at_idx ON public.judgements USING btree (requested_at) WHERE (status = 'pending'::text);
CREATE INDEX model_leases_project_id_client_run_id_idx ON public.model_leases USING btree (project_id, client_run_id);
CREATE INDEX model_usage_project_id_created_at_usd_held_until_idx ON public.model_usage USING btree (project_id, created_at) INCLUDE (usd, held_until);
CREATE UNIQUE INDEX projects_default ON public.projects USING btree (is_default) WHERE is_default;
CREATE UNIQUE INDEX projects_name ON public.projects USING btree (lower(name));
CREATE INDEX run_servers_server_id_idx ON public.run_servers USING btree (server_id);
CREATE UNIQUE INDEX runs_idempotency ON public.runs USING btree (suite_id, created_by, idempotency_key) WHERE (idempotency_key IS NOT NULL);
CREATE INDEX runs_live ON public.runs USING btree (seq) WHERE (status = ANY (ARRAY['pending'::text, 'running'::text, 'grading'::text]));
CREATE INDEX runs_project_id_seq_idx ON public.runs USING btree (project_id, seq);
CREATE INDEX runs_run_group_id_idx ON public.runs USING btree (run_group_id) WHERE (run_group_id IS NOT NULL);
CREATE INDEX runs_suite_id_commit_sha_idx ON public.runs USING btree (suite_id, commit_sha) WHERE (commit_sha IS NOT NULL);
CREATE INDEX runs_suite_id_result_idx ON public.runs USING btree (suite_id, result);
CREATE INDEX runs_suite_id_seq_idx ON public.runs USING btree (suite_id, seq);
CREATE UNIQUE INDEX servers_name ON public.servers USING btree (project_id, lower(name));
CREATE UNIQUE INDEX suites_uploaded ON public.suites USING btree (project_id, name) WHERE (declared_suite_id IS NULL);
CREATE INDEX tokens_login_id_idx ON public.tokens USING btree (login_id);
CREATE UNIQUE INDEX users_email ON public.users USING btree (email) WHERE (removed_at IS NULL);
CREATE INDEX waivers_run_id_seq_idx ON public.waivers USING btree (run_id, seq);
CREATE INDEX waivers_suite_id_seq_idx ON public.waivers USING btree (suite_id, seq);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id);
ALTER TABLE ONLY public.budgets
    ADD CONSTRAINT budgets_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.check_repos
    ADD CONSTRAINT check_repos_created_by_fkey FOREIGN KEY (created_by) REFERENCES public.users(id);
ALTER TABLE ONLY public.check_repos
    ADD CONSTRAINT check_repos_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.check_repos
    ADD CONSTRAINT check_repos_suite_id_fkey FOREIGN KEY (suite_id) REFERENCES public.suites(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.checked_runs
    ADD CONSTRAINT checked_runs_check_id_fkey FOREIGN KEY (check_id) REFERENCES public.checks(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.checks
    ADD CONSTRAINT checks_repo_id_fkey FOREIGN KEY (repo_id) REFERENCES public.check_repos(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.iterations
    ADD CONSTRAINT iterations_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.judge_scores
    ADD CONSTRAINT judge_scores_iteration_id_fkey FOREIGN KEY (iteration_id) REFERENCES public.iterations(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.judge_scores
    ADD CONSTRAINT judge_scores_judgement_id_fkey FOREIGN KEY (judgement_id) REFERENCES public.judgements(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.judgements
    ADD CONSTRAINT judgements_requested_by_fkey FOREIGN KEY (requested_by) REFERENCES public.users(id);
ALTER TABLE ONLY public.judgements
    ADD CONSTRAINT judgements_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.memberships
    ADD CONSTRAINT memberships_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.memberships
    ADD CONSTRAINT memberships_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id);
ALTER TABLE ONLY public.model_leases
    ADD CONSTRAINT model_leases_key_id_fkey FOREIGN KEY (key_id) REFERENCES public.api_keys(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.model_leases
    ADD CONSTRAINT model_leases_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.model_leases
    ADD CONSTRAINT model_leases_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id);
ALTER TABLE ONLY public.model_usage
    ADD CONSTRAINT model_usage_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.model_usage
    ADD CONSTRAINT model_usage_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id);
ALTER TABLE ONLY public.project_prices
    ADD CONSTRAINT project_prices_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.run_details
    ADD CONSTRAINT run_details_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.run_models
    ADD CONSTRAINT run_models_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.run_servers
    ADD CONSTRAINT run_servers_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.run_servers
    ADD CONSTRAINT run_servers_server_id_fkey FOREIGN KEY (server_id) REFERENCES public.servers(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_created_by_fkey FOREIGN KEY (created_by) REFERENCES public.users(id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_suite_id_fkey FOREIGN KEY (suite_id) REFERENCES public.suites(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.servers
    ADD CONSTRAINT servers_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.suites
    ADD CONSTRAINT suites_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_key_id_fkey FOREIGN KEY (key_id) REFERENCES public.api_keys(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id);
ALTER TABLE ONLY public.transcripts
    ADD CONSTRAINT transcripts_iteration_id_fkey FOREIGN KEY (iteration_id) REFERENCES public.iterations(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.uploads
    ADD CONSTRAINT uploads_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.waivers
    ADD CONSTRAINT waivers_created_by_fkey FOREIGN KEY (created_by) REFERENCES public.users(id);
ALTER TABLE ONLY public.waivers
    ADD CONSTRAINT waivers_revoked_by_fkey FOREIGN KEY (revoked_by) REFERENCES public.users(id);
ALTER TABLE ONLY public.waivers
    ADD CONSTRAINT waivers_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.waivers
    ADD CONSTRAINT waivers_suite_id_fkey FOREIGN KEY (suite_id) REFERENCES public.suites(id) ON DELETE CASCADE;
