-- `validated_in` is the study that a person started to validate the nominee.
CREATE TABLE onboardings (
    id TEXT, dataset TEXT, brief TEXT, validated_in TEXT, created_at TIMESTAMP
);
CREATE TABLE ledgers (dataset TEXT, onboarding TEXT, run INTEGER, ledger TEXT);
