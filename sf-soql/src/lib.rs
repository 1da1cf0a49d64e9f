//! SOQL syntax and the planner that decides what Salesforce may evaluate.
