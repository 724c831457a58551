//! The one table of rules. A finding can name only what is here.
//!
//! A row is `Name "id" "what it means"`, and then `=> "advice"` where its group's advice will not do. The advice of a
//! lint rule says why it matters, and any other says what to do. After an edit, run
//! `cvc explain --output docs/reference/rules.md`.

use super::RuleGroup;

pub(super) struct Row {
    pub rule: Rule,
    pub id: &'static str,
    pub group: RuleGroup,
    pub meaning: &'static str,
    pub advice: Option<&'static str>,
}

macro_rules! rules {
    (@advice) => { None };
    (@advice $advice:literal) => { Some($advice) };
    ($($group:ident { $($name:ident $id:literal $meaning:literal $(=> $advice:literal)?)* })*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[expect(clippy::enum_variant_names, reason = "each variant is named after its id")]
        pub enum Rule { $($($name,)*)* }

        /// In the order of the variants, so that a rule is its own index.
        pub(super) const TABLE: &[Row] = &[$($(Row {
            rule: Rule::$name,
            id: $id,
            group: RuleGroup::$group,
            meaning: $meaning,
            advice: rules!(@advice $($advice)?),
        },)*)*];
    };
}

rules! {
    Equivalent {
        EquivalentRewrite "equivalent-rewrite" "The text changed, and says the same as before."
    }
    Documentation {
        DescriptionChanged "description-changed" "A description changed."
        OwnerChanged "owner-changed" "The owning team, person or address changed."
        MetadataChanged "metadata-changed" "Free-form metadata, or a descriptive section of an ODCS document, changed."
        ExamplesChanged "examples-changed" "A column's examples changed."
        AnnotationChanged "annotation-changed"
            "A label that data never shows changed, such as `id`, `added_in`, `renamed_from`, `migrate` or a check's name."
        ProseChanged "prose-changed" "A check or service level that is written in words changed."
        ServerChanged "server-changed" "An ODCS server was added, removed or changed."
        RequiresChanged "requires-changed" "The range of producer versions that this consumer accepts changed."
        MeaningStated "meaning-stated"
            "A unit, timezone, grain, late-arrival rule or namespace is first stated, or a unique key is named primary."
        DeprecationChanged "deprecation-changed" "A deprecation has new details, and its removal comes no sooner."
    }
    Addition {
        ColumnAdded "column-added" "A column that may be absent was added: it is nullable or optional, or has a default."
        TableAdded "table-added" "A table was added."
        NewColumnConstraint "new-column-rule" "A check, key or reference came with a new column, and no data without it fails."
    }
    Notice {
        Deprecated "deprecated" "A column, table or contract was marked as deprecated."
        DeprecationWithdrawn "deprecation-withdrawn" "What was deprecated no longer is."
        ClassificationRaised "classification-raised" "A column is classified as more sensitive."
        WarningCheckChanged "warning-check-changed" "A check that only warns was added, removed or changed."
        PromiseStrengthened "promise-strengthened" "The contract promises more compatibility, or a longer notice."
    }
    Loosening {
        MinimumLowered "minimum-lowered" "The lower bound fell or went."
        MaximumRaised "maximum-raised" "The upper bound rose or went."
        MultipleOfLoosened "multiple-of-loosened" "`multiple_of` admits more values, or went."
        EnumWidened "enum-widened" "`allowed_values` has more members, or went."
        ForbiddenValuesRemoved "forbidden-values-removed" "`forbidden_values` has fewer members, or went."
        PatternWidened "pattern-widened" "The pattern matches more strings, or went."
        MinLengthLowered "min-length-lowered" "`min_length` fell or went."
        MaxLengthRaised "max-length-raised" "`max_length` rose or went."
        FormatLoosened "format-loosened" "The format admits more values, or went."
        MinItemsLowered "min-items-lowered" "`min_items` fell or went."
        MaxItemsRaised "max-items-raised" "`max_items` rose or went."
        RowCountLoosened "row-count-loosened" "The range of row counts grew or went."
        FreshnessLoosened "freshness-loosened" "Data may be older, or of any age."
        ServiceLevelLoosened "service-level-loosened" "The percentage of availability or completeness fell or went."
        CheckLoosened "check-loosened" "A quality check passes all that it did, and possibly more."
        CheckRemoved "check-removed" "A quality check that could run went."
        EnforcementRelaxed "enforcement-relaxed"
            "A check, or a column with no guarantee, has a lower severity or a greater tolerance."
        StrictRemoved "strict-removed" "Undeclared columns no longer fail."
    }
    WiderType {
        TypeWidened "type-widened" "The type grew within its family, or became `number` or `any`."
    }
    Mandatory {
        MandatoryColumnAdded "mandatory-column-added" "A column was added that existing data cannot do without."
    }
    Tightening {
        MinimumRaised "minimum-raised" "The lower bound rose or is new."
        MaximumLowered "maximum-lowered" "The upper bound fell or is new."
        MultipleOfTightened "multiple-of-tightened" "`multiple_of` admits fewer values, or is new."
        EnumNarrowed "enum-narrowed" "`allowed_values` has fewer members, or is new."
        ForbiddenValuesAdded "forbidden-values-added" "`forbidden_values` has more members, or is new."
        PatternNarrowed "pattern-narrowed" "The pattern matches fewer strings, or is new."
        MinLengthRaised "min-length-raised" "`min_length` rose or is new."
        MaxLengthLowered "max-length-lowered" "`max_length` fell or is new."
        FormatTightened "format-tightened" "The format admits fewer values, or is new."
        MinItemsRaised "min-items-raised" "`min_items` rose or is new."
        MaxItemsLowered "max-items-lowered" "`max_items` fell or is new."
        TypeNarrowed "type-narrowed" "The type shrank within its family, or from `number` or `any`."
        NullableRemoved "nullable-removed" "A column may no longer be null."
        OptionalRemoved "optional-removed" "A column may no longer be absent."
        UniqueAdded "unique-added" "A column, a group of columns or a list's items must now be unique."
        PrimaryKeyAdded "primary-key-added" "The table has a primary key, where it had none."
        ReferenceAdded "reference-added" "Values must now be found in another dataset."
        StrictAdded "strict-added" "Undeclared columns now fail."
        OrderedAdded "ordered-added" "The order of the columns is now part of the contract."
        RowCountTightened "row-count-tightened" "The range of row counts shrank or is new."
        FreshnessTightened "freshness-tightened" "Data must be fresher, or has an age limit for the first time."
        ServiceLevelTightened "service-level-tightened" "The percentage of availability or completeness rose or is new."
        CheckAdded "check-added" "A quality check that can run was added."
        CheckTightened "check-tightened" "A quality check fails all that it did, and possibly more."
        EnforcementTightened "enforcement-tightened" "A column or check has a higher severity or a smaller tolerance."
    }
    LostGuarantee {
        NullableAdded "nullable-added" "A column may now be null."
        OptionalAdded "optional-added" "A column may now be absent."
        UniqueRemoved "unique-removed" "A column, a group of columns or a list's items may now repeat."
        PrimaryKeyRemoved "primary-key-removed" "The table no longer has a primary key."
        ReferenceRemoved "reference-removed" "Values need no longer be found in another dataset."
        OrderedRemoved "ordered-removed" "The columns may now come in any order."
        GuaranteeWeakened "guarantee-weakened"
            "A non-null, unique or referencing column has a lower severity or a greater tolerance."
    }
    Removal {
        ColumnRemoved "column-removed" "A column went."
        TableRemoved "table-removed" "A table went."
    }
    Rename {
        ColumnRenamed "column-renamed" "A column has another name, as its `id` or `renamed_from` shows."
        ColumnLikelyRenamed "column-likely-renamed" "One column went and one just like it arrived."
        TableRenamed "table-renamed" "A table has another name."
    }
    Replacement {
        TypeChanged "type-changed" "The type is of another family, or is neither wider nor narrower."
        MultipleOfChanged "multiple-of-changed" "Each `multiple_of` admits values that the other refuses."
        EnumChanged "enum-changed" "`allowed_values` both lost and gained members."
        ForbiddenValuesChanged "forbidden-values-changed" "`forbidden_values` both lost and gained members."
        PatternChanged "pattern-changed" "Each pattern matches strings that the other refuses."
        FormatChanged "format-changed" "Strings have another format, or dates and times another spelling."
        PrimaryKeyChanged "primary-key-changed" "The primary key has other columns."
        ReferenceChanged "reference-changed" "Values must be found in a different place."
        ColumnsReordered "columns-reordered" "The columns of an `ordered` table come in another order."
        RowCountChanged "row-count-changed" "The range of row counts moved."
        CheckChanged "check-changed" "Each version of a check passes data that the other fails."
        EnforcementChanged "enforcement-changed" "A tolerance went from a number of rows to a share of them, or back."
    }
    Meaning {
        UnitChanged "unit-changed" "The unit changed or went."
        TimezoneChanged "timezone-changed" "The timezone changed or went."
        TimezoneShiftsRules "timezone-shifts-rules"
            "A first timezone moves timestamps that have bounds, are read by a check or decide freshness."
        GrainChanged "grain-changed" "What one row stands for changed, or is no longer stated."
        LateArrivalChanged "late-arrival-changed" "The treatment of late rows changed, or is no longer stated."
        DefaultChanged "default-changed" "The value that fills an absent column was set, changed or removed."
        OnViolationChanged "on-violation-changed" "Something else now happens to data that breaks the contract."
        CsvChanged "csv-changed" "Text files are read in another way."
        FreshnessColumnChanged "freshness-column-changed" "Freshness is measured on something else."
        IdentityChanged "identity-changed" "The dataset's name, namespace or id changed."
    }
    WeakerPromise {
        ClassificationLowered "classification-lowered" "A column is classified as less sensitive."
        PromiseWeakened "promise-weakened" "The contract promises less compatibility, or an earlier removal."
    }
    Undecided {
        Undecided "undecided" "cvc could not prove that a changed pattern, expression, query or physical type admits all that it did."
    }
    Version {
        VersionTooLow "version-too-low" "The version rose by less than the changes need."
        VersionFell "version-fell" "The new version is lower than the old."
        VersionTooHigh "version-too-high" "The version rose by more than the changes need. This only warns."
        VersionReused "version-reused" "Two files that differ claim one version."
    }
    Promise {
        BackwardBroken "backward-broken" "A change is not backward compatible, and the old contract or `--compat` requires that."
        ForwardBroken "forward-broken" "A change is not forward compatible, and the old contract or `--compat` requires that."
        AdditiveOnlyBroken "additive-only-broken" "A change is MAJOR, and the old contract's policy is `additive-only`."
        BumpRefused "bump-refused" "A change is at least as large as `--fail-on` refuses."
        ColumnReused "column-reused" "A column that was dropped came back with another type or unit."
    }
    EarlyRemoval {
        RemovedWithoutDeprecation "removed-without-deprecation"
            "Something went that was not deprecated, or whose deprecation has no date to count a notice from."
        RemovedTooEarly "removed-too-early" "Something went before its notice ended, or before its `removal_version`."
    }
    Caution {
        MeaningReworded "meaning-reworded" "A description has other words for a unit, a currency, a timezone or what is included."
        ServerMoved "server-moved" "An ODCS server went, or has its data in another place or format."
            => "Keep the old server beside the new one until its readers have moved."
        RetentionShortened "retention-shortened" "Rows are kept for a shorter time, or for no stated time."
            => "Tell those who read old rows before any are deleted."
        LookalikeColumn "lookalike-column" "A column was added under nearly the name of a removed one, and is otherwise unlike it."
        TransitiveUnchecked "transitive-unchecked" "A transitive `--compat` was asked of two versions alone."
        UsesDeprecated "uses-deprecated" "A consumer reads a column, table or contract that is deprecated."
        NeedUncertain "need-uncertain" "A consumer may or may not get what it expects; a person has to judge."
    }
    Migration {
        ValueLost "value-lost" "`cvc migrate` met a value that it cannot read, or that the new type cannot hold exactly."
    }
    Need {
        ColumnMissing "column-missing" "A consumer needs a column or table that the producer does not have."
        NeedUnmet "need-unmet" "A consumer relies on a type, rule, meaning or service level that the producer does not promise."
        RequiresUnmet "requires-unmet" "The producer's version is outside the consumer's `requires` range."
        ConsumerBroken "consumer-broken" "The old version met a need of a consumer, and the new one does not."
    }
    Repository {
        NotCompared "not-compared" "The contract changed, but git has no earlier valid version to compare it with."
            => "Review the change yourself. Later changes are compared with this version."
        UnpublishedHistory "unpublished-history"
            "Two versions of a new contract arrive together, and the later would not have passed after the earlier."
            => "Correct the version before anybody depends on it."
        MisnamedFile "misnamed-file" "The version in the file's name is not the one inside it."
            => "Rename the file, or correct the version."
        VersionRetired "version-retired"
            "The file of a superseded version was marked as deprecated, which needs no new number."
            => "Delete the file once its notice has run."
        VersionFixed "version-fixed" "`--fix` wrote the version that the changes need."
            => "Stage the file, and commit."
        VersionTaken "version-taken" "Since this branch left its base, the base has published other content under the same version."
            => "Merge or rebase, and then take the next version."
        ReturnedToDraft "returned-to-draft" "A published contract was marked as a draft, which would free its next changes from the gate."
            => "Keep it active, and draft the next version in a file of its own."
        ReferenceBroken "reference-broken" "A column or dataset went that another contract's `references` points at."
            => "Have that contract's owner change or remove the reference first."
        UnusedWaiver "unused-waiver" "A waiver in `cvc.toml` has expired, or matches no finding."
            => "Remove it once its change is merged. Before that, compare its keys with the finding."
        InvalidConfig "invalid-config" "`cvc.toml` has a mistake, so nothing was checked."
            => "Mend the line that is shown."
        NotFixed "not-fixed"
            "`--fix` could not write the version: another file has it, this file belongs to a published version, or it is not a plain value."
            => "Edit the version yourself, or put the change in the file of a new version."
    }
    Lint {
        Unreadable "unreadable" "One of the files cannot be read, is no contract, or is past a limit."
            => "Nothing in it was checked, so the exit code is 2."
        NeedsImport "needs-import" "The file is another tool's schema, and not a contract."
            => "`cvc import` writes a contract from it, and names what a contract cannot hold."
        YamlSyntax "yaml-syntax" "The file is not valid YAML."
            => "Nothing in it can be trusted until it parses."
        DuplicateKey "duplicate-key" "A key is written twice, or under two of its names."
            => "One of the two values would silently be lost."
        UnknownKey "unknown-key" "A key is not part of the contract format."
            => "A misspelt rule would otherwise be a rule that is never checked."
        MissingKey "missing-key" "A mandatory key is absent."
            => "Without it, cvc would have to guess what was meant."
        InvalidValue "invalid-value" "A value is not one that its key takes."
            => "A rule that cannot be read cannot be checked."
        WrongTypeRule "wrong-type-rule" "A rule does not apply to its column's type, such as a pattern on an integer."
            => "Either the type or the rule is not what its author meant."
        InvalidRef "invalid-ref" "A `$ref` is no local path, leads to no column, or leads in a circle."
            => "The column's rules are unknown, so none of them could be checked."
        Contradiction "contradiction" "Two keys say things that cannot both hold."
            => "Any reading would ignore one of them."
        EmptyDomain "empty-domain" "No value meets all of a column's or a check's rules."
            => "Every row would fail."
        InvalidDefault "invalid-default" "A column's default breaks that column's own rules."
            => "Data without the column would be filled with a failing value."
        UnknownColumn "unknown-column" "A key, a check or an SLA names a column that the table does not declare."
            => "The rule could never run."
        SqlMistake "sql-mistake" "A check's SQL has an unknown name, or a wrong type or number of arguments."
            => "The check could never run."
        DuplicateColumn "duplicate-column" "Two columns share a name or an id, or a key names a column twice."
            => "Data and diffs could not tell them apart."
        DuplicateTable "duplicate-table" "Two ODCS tables share a name."
            => "Arguments and references could not tell them apart."
        DuplicateCheck "duplicate-check" "Two quality checks share a name."
            => "Reports and diffs could not tell them apart."
        MissingVersion "missing-version" "The contract has no version that cvc can compare."
            => "`diff` and `check` judge a change by the version that it declares."
        NearlyAValue "nearly-a-value" "Prose looks like a value or an expression, such as `24hs`."
            => "Prose is never checked, and its author probably thinks that this is."
        UnreachableValue "unreachable-value" "An allowed value breaks another rule of its column."
            => "Readers will expect a value that can never pass."
        UncheckedType "unchecked-type" "An ODCS `physicalType` is one that cvc does not know, or contradicts the `logicalType`."
            => "Only the logical type is checked, so values that the database would refuse can pass."
        UnsupportedRule "unsupported-rule"
            "A rule is one that cvc cannot run, such as an ODCS pattern with look-ahead, or a query on another table."
            => "`validate` reports it as not_checked, so it protects nobody."
    }
    Publish {
        MissingGrain "missing-grain" "The contract does not say what one row stands for."
            => "Consumers who guess the grain count things twice."
        MissingPrimaryKey "missing-primary-key" "The table has no primary key."
            => "Without one, consumers cannot join safely or recognise a row that is sent again."
        MissingOwner "missing-owner" "No person is named as the owner."
            => "A question sent to a whole team is one that nobody has to answer."
        MissingDescription "missing-description" "A column has no description."
            => "A name alone leaves its meaning to be guessed."
        MissingClassification "missing-classification" "A column has no classification."
            => "Consumers cannot tell what they may share, and reports cannot tell what to hide."
        MissingUnit "missing-unit" "A number that is named like an amount or a duration has no unit."
            => "Cents read as dollars, or milliseconds as seconds, pass every check."
        MissingTimezone "missing-timezone" "A date, time or timestamp has no timezone, of its own or from its table."
            => "Producer and consumer will each assume their own, and disagree about which day a row belongs to."
        MissingLateArrival "missing-late-arrival" "The contract does not say what happens to rows that arrive late."
            => "Consumers need to know whether a period that they have already read can still change."
        MissingAllowedValues "missing-allowed-values" "A column that is named like a status does not list its values."
            => "A new status would slip through consumers' filters unannounced."
        AllNullable "all-nullable" "Every column of the table is nullable."
            => "An empty row would pass, so consumers can rely on nothing."
        UnanchoredPattern "unanchored-pattern" "A pattern is not anchored with ^ and $."
            => "A pattern searches, so it passes any value that merely contains a match."
        NoRunnableCheck "no-runnable-check"
            "The table has no quality check, row count, freshness or value rule that cvc can run."
            => "Types alone let wrong data through, and prose stops nothing."
    }
    Validation {
        ColumnNamesUnique "column_names_unique" "The data has two columns of one name."
            => "Rename or drop one of them where the data is written."
        ColumnInSchema "column_in_schema" "The data has a column that a `strict` table does not declare."
            => "Declare the column, or stop writing it."
        ColumnOrdered "column_ordered" "The columns of an `ordered` table come in another order."
            => "Write the columns in the contract's order."
        MalformedRow "malformed_row"
            "A row cannot be split into cells, as after a stray quote or with too many fields."
            => "Open the file at the line shown. If every row fails, pin the delimiter under `csv`."
        CoerceDtype "coerce_dtype" "A cell's text is no value of the column's type."
            => "Mend the cell, or say how it is spelt with `format`, `csv.decimal` or `csv.null_values`."
        ColumnInDataframe "column_in_dataframe" "A column that may not be absent is absent."
            => "Write the column, or declare it `optional` or give it a `default`."
        MultipleFieldsUniqueness "multiple_fields_uniqueness"
            "Rows share a key of several columns. Every copy is reported."
            => "Remove the repeats, or add the column that tells these rows apart to the key."
        NotNullable "not_nullable" "A column with `nullable: false`, or in the primary key, has a null or a NaN."
            => "Fill the value, or allow nulls in a major version."
        FieldUniqueness "field_uniqueness"
            "Rows share a value of a `unique` column or a one-column key. Every copy is reported, in all the files."
            => "Remove the repeats. Look for a file that was delivered twice, or a join that multiplied rows."
        Dtype "dtype" "A typed file stores the column in another family of type, or in a wider one."
            => "Write the declared type, or pass `--coerce` to cast each cell."
        GreaterThanOrEqualTo "greater_than_or_equal_to" "A value is below `minimum`."
        GreaterThan "greater_than" "A value is not above `exclusive_minimum`."
        LessThanOrEqualTo "less_than_or_equal_to" "A value is above `maximum`."
        LessThan "less_than" "A value is not below `exclusive_maximum`."
        MultipleOf "multiple_of" "A value is no whole multiple of `multiple_of`."
        Isin "isin" "A value is not among `allowed_values`."
        Notin "notin" "A value is among `forbidden_values`."
        StrMatches "str_matches" "A string does not match `pattern`."
        StrLength "str_length" "A string is shorter than `min_length` or longer than `max_length`."
        Format "format" "A string is not of its `format`, such as email or uuid."
        ListLength "list_length" "A list or map has fewer than `min_items` or more than `max_items`."
        UniqueItems "unique_items" "A list has an item twice."
        References "references" "A value is not found in the dataset that `references` names."
            => "Pass that dataset with `--ref NAME=FILE`, and check that it is as recent as this one."
        Timezone "timezone"
            "An ODCS property says whether its values carry an offset. cvc reads both alike, so this is never checked."
            => "State the column's timezone, so that values without an offset have one meaning."
        RowCount "row_count" "The table has fewer or more rows than `sla.row_count` or `sla.completeness` allows."
            => "Look for a missing or a repeated file."
        Freshness "freshness" "The newest row, or the delivery, is older than `sla.freshness` allows."
            => "Deliver newer data. To judge an old delivery, pass `--now`."
        Drift "drift" "The row count or a column is far from what the profiles of `--baseline` show to be usual."
            => "Ask the producer what changed. If it is meant to last, start a new baseline, or list the column under `drift.ignore`."
        QualityCheck "quality-check"
            "One of the contract's own checks or service levels, which reports call by its name."
            => "Read the check in the contract. The report shows the values that it read, or its measure."
        RunWarning "warning"
            "Something about the run is doubtful, such as an absent optional column or a deprecated one."
            => "Read the message. `--fail-on warning` fails the run on it."
    }
    Summary {
        LintPassed "lint" "The contract has no mistakes."
        VersionPassed "version" "The new version announces the changes."
        CompatPassed "compat" "The producer meets the consumer's needs."
        CheckPassed "check" "The contract passes the gate."
        MigrationStep "migrate" "One step of a migration."
        Verdict "verdict" "The result of the whole run, where no single finding gives it."
        FailOn "fail-on" "`--fail-on` refuses a run that has no error of its own."
    }
}
