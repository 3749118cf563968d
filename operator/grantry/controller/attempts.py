"""Carries out the steps that start and end a run's pods."""

from dataclasses import dataclass

from grantry.api.grant import Grant
from grantry.api.run import ResearchRun
from grantry.controller import doors, funding, grant_namespace, older_database
from grantry.controller.queue import Key
from grantry.controller.requirements import require_city, require_models
from grantry.controller.snapshots import describe_work
from grantry.controller.waiting import Blocked
from grantry.controller.world import World, now
from grantry.kube.client import CLAIMS, JOBS, PODS, SECRETS
from grantry.lifecycle.pods import JOB_LABEL, Ending
from grantry.lifecycle.runs import Attempt, Begin, FindPod, Finish, RunFacts
from grantry.manifests import names, namespaces
from grantry.manifests.jobs import job
from grantry.manifests.launch import Launch
from grantry.manifests.resources import grant_labels
from grantry.money.accounts import Account
from grantry.protocol.doors import GATEWAY_HOST, PROXY_HOST, Scope
from grantry.store import grants, ledger, runs, tokens


def _lost(volume: str) -> Finish:
    message = f"The platform is at fault. {volume} is gone: it was deleted, or is past workspaceRetention."
    return Finish(phase="Failed", stop_reason="WorkspaceLost", message=message)


@dataclass(frozen=True)
class Site:
    """A funded run, and where its pods go."""

    world: World
    namespace: str  # the run's own
    account: Account
    funded: grants.GrantRecord
    facts: RunFacts

    async def begin(self, grant: Grant, step: Begin) -> Finish | None:
        """Records a new attempt or, if a volume that it needs is gone, returns the run's failure."""
        world, plan, home = self.world, self.facts.plan, self.funded.namespace
        require_city(world, self.namespace, grant.spec.city)
        if step.stage == "agent":
            require_models(world, [plan.model])
        await self._follow_task_images(grant)
        demand = namespaces.demand(plan, step.stage, world.settings)
        # Looked up first, because a create that fails still counts against the quota for a while.
        housed = await self.has_volume(self.account.id)
        if self.facts.agent_ran and not housed and step.stage != "inspector":
            return _lost("The run's volume")
        if plan.resume_from and not self.facts.agent_ran and not await self.has_volume(plan.resume_from):
            return _lost("The volume of the run to resume from")
        needs_volume = not housed and not self.facts.agent_ran
        if not grant_namespace.has_room(
            world, home, demand | (namespaces.volume_demand(plan) if needs_volume else {})
        ):
            world.awaiting_quota[home].add(Key(ResearchRun.plural, self.namespace, self.account.name))
            raise Blocked(
                "AwaitingQuota", f"Waits for room in the namespace of the Grant {grant.name}.", retry=5
            )
        if needs_volume:
            labels = grant_labels(grant, self.account.name)
            await world.kube.create(
                CLAIMS, namespaces.workspace_claim(home, labels, self.account.id, plan, world.settings)
            )
        tenant, gpus = world.settings.tenants.get(self.namespace), plan.pods[step.stage].gpus
        cap = tenant.max_gpus if tenant else None
        try:
            async with funding.drawing(world, self.account.city_id, "The run cannot start") as db:
                await runs.begin_attempt(db, self.account, step.stage, step.seconds, gpus, cap)
        except runs.GpuCapError as error:
            message = (
                f"It needs {gpus} GPUs; the namespace's maxGpus is {cap}, and {error.in_use} are in use."
            )
            raise Blocked("GpuLimit", message, retry=2) from None
        return None

    async def has_volume(self, run_id: int) -> bool:
        claim = await self.world.kube.get(CLAIMS, self.funded.namespace, names.claim_name(run_id))
        return claim is not None and "deletionTimestamp" not in claim["metadata"]

    async def _follow_task_images(self, grant: Grant) -> None:
        """An image that cannot be pulled is the one thing that an edit to the task still mends."""
        last = self.facts.attempts[-1].ending if self.facts.attempts else None
        if last and last.cause == "ImageUnavailable":
            spec = grant.spec
            fresh = describe_work(self.world, self.namespace, None, spec.task, spec.environment, None)
            await grants.replace_snapshot(
                self.world.db, self.account.parent_id, self.funded.snapshot.with_images_of(fresh)
            )

    async def _tokens(self, attempt: Attempt) -> dict[str, str]:
        plan, purses = self.facts.plan, await ledger.purses(self.world.db, self.account.id)
        wanted: dict[str, list[tuple[Scope, str, str | None]]] = {
            "agent": [("agent", "model", plan.model), ("sandbox", "model", plan.model)],
            "grader": [("grader", "checks", None)],
            "inspector": [("inspector", "inspection", plan.inspector_model)],
        }
        return {
            scope: await tokens.issue(
                self.world.db, scope, purses[purse].id, model, self.account.id, attempt.id
            )
            for scope, purse, model in wanted[attempt.stage]
        }

    async def make_job(self, grant: Grant, attempt: Attempt) -> None:
        require_city(self.world, self.namespace, grant.spec.city)  # the attempt may be an older database's
        world, plan, addresses = self.world, self.facts.plan, await doors.addresses(self.world)
        launch = Launch(
            name=attempt.job,
            namespace=self.funded.namespace,
            labels=grant_labels(grant, self.account.name) | {names.STAGE: attempt.stage},
            stage=attempt.stage,
            seconds=attempt.seconds,
            work_seconds=self.facts.work_left,
            needs_setup=self.facts.needs_setup,
            plan=plan,
            snapshot=self.funded.snapshot,
            claim=names.claim_name(self.account.id),
            earlier_claim=names.claim_name(plan.resume_from)
            if plan.resume_from and not self.facts.agent_ran
            else None,
            gateway_address=addresses[GATEWAY_HOST],
            proxy_address=addresses.get(PROXY_HOST),
            settings=world.settings,
        )
        # After a crash the Secret may exist already. Its tokens are this attempt's too.
        await world.kube.create(
            SECRETS,
            namespaces.secret(launch.name, launch.namespace, launch.labels, await self._tokens(attempt)),
        )
        await world.kube.create(JOBS, job(launch))
        await runs.mark_launched(world.db, attempt.id)

    async def find_pod(self, step: FindPod) -> None:
        """Asks the API server itself before it gives a pod up for lost."""
        world, home, attempt = self.world, self.funded.namespace, step.attempt
        async for page in world.kube.pages(PODS, home, f"{JOB_LABEL}={attempt.job}"):
            for pod in page["items"]:
                world.cache.pods.put(pod)
                return
        found = await world.kube.get(JOBS, home, attempt.job)
        if found and not (step.unwanted or attempt.started_at or found.get("status", {}).get("conditions")):
            message = f"The Job has no pod; `kubectl describe job -n {home} {attempt.job}` says why."
            raise Blocked("PodRefused", message, retry=10)
        await world.kube.delete(JOBS, home, attempt.job)
        ending = Ending(cause="Halted" if step.unwanted else "Disrupted", message="The pod is gone.")
        if attempt.started_at:
            ending.seconds = min(int((now() - attempt.started_at).total_seconds()), attempt.seconds)
            ending.reached_main = True
        await self.bill(attempt, ending)

    async def bill(self, attempt: Attempt, ending: Ending) -> None:
        if await older_database.was_billed(self.world, self.namespace, self.account, self.facts.pod):
            ending = ending.model_copy(update={"seconds": 0, "setup_seconds": 0})
        await self.world.kube.delete(SECRETS, self.funded.namespace, attempt.job)
        async with ledger.locked(self.world.db, self.account.city_id) as db:
            await runs.bill(db, self.account.id, self.facts.plan, attempt, ending)
        for pod in self.world.cache.pods.under(self.funded.namespace, attempt.job):
            self.world.queue.add(Key(PODS.plural, pod.namespace, pod.name))
