package check

import "github.com/truce-gitops/truce/ignorediff/finding"

var editDropped = rule{
	id:      finding.EditDropped,
	summary: "A Git edit to a field that Rollouts does not own never reaches the cluster.",
	cause: `The app's configuration protects more than the release. A merged change to a timeout, a match or a
host is not applied, and the sync reports success.

| Configuration | Why the edit is lost |
|---|---|
| <<RespectIgnoreDifferences=true>> with a rule inside a list of a custom resource | Argo CD applies the whole live list in place of Git's |
| The same with a rule on a Rollout's image | All its containers are frozen, unlike a Deployment's |
| <<managedFieldsManagers>> naming the Rollouts controller | That manager owns the whole list, so the edit makes no diff and starts no sync |
| A rule on a whole list or on <</spec>> | The edited field is ignored too |
| Flux's <<ssa: IfNotPresent>> | The object is never updated |
| A Flux rule on a key that Git lacks | The apply fails once anything else in the object changes |`,
	remedy: `Replace the rules with those of <<truce generate --app>>, which drop no edit, or run
<<truce fix --also edit-dropped>>. To keep a release intact through edits as well, install [the guard](../guard.md).

With client-side apply, <<RespectIgnoreDifferences>> has recorded live values as last applied, and removing a rule
deletes them from the cluster at the next sync. Make the change between releases.`,
}
