use arrow_schema::DataType;
use sf_emulator::{Emulator, Fault, Field, Object, Route, Rule};
use sf_metadata::{Direction, EdgeStatus, Error, MAX_PARENT_MEMBERS, ParentOutcome, SkipReason};

use crate::{connect, parents, type_at};

#[tokio::test]
async fn a_path_is_respelled_and_goes_five_parents_deep() {
    let emulator = Emulator::start().unwrap();
    let metadata = connect(&emulator);
    let resolve = async |path: &str| metadata.resolve("contact", &path.parse().unwrap()).await;
    let found = resolve("account.PARENT.parent.owner.manager.alias").await.unwrap();
    assert_eq!(
        (found.path.as_str(), found.object.name.as_str()),
        ("Account.Parent.Parent.Owner.Manager.Alias", "User")
    );
    let references: Vec<_> = found.references.iter().map(|field| field.name.as_str()).collect();
    assert_eq!(references, ["AccountId", "ParentId", "ParentId", "OwnerId", "ManagerId"]);
    assert!(matches!(
        resolve("Account.Parent.Parent.Parent.Parent.Parent.Name").await,
        Err(Error::TooDeep(_))
    ));
}

#[tokio::test]
async fn a_polymorphic_parent_has_a_name_and_a_type_even_if_name_cannot_be_described() {
    for describable in [true, false] {
        let emulator = Emulator::start().unwrap();
        if !describable {
            emulator
                .inject(Rule::new(Fault::status(404, "NOT_FOUND")).containing("/Name/").always());
        }
        let metadata = connect(&emulator);
        let resolve = async |path: &str| metadata.resolve("Task", &path.parse().unwrap()).await;
        assert_eq!(resolve("who.type").await.unwrap().path.as_str(), "Who.Type");
        assert!(resolve("Who.Birthdate").await.is_err());
        let schema = metadata.table_schema("Task", &parents(3)).await.unwrap().schema;
        assert_eq!(type_at(schema.fields(), "What.Name"), Some(&DataType::Utf8));
    }
}

#[tokio::test]
async fn structs_nest_to_the_depth_asked_for_with_few_calls() {
    let emulator = Emulator::start().unwrap();
    let table = connect(&emulator).table_schema("Contact", &parents(5)).await.unwrap();
    let has = |path| type_at(table.schema.fields(), path).is_some();
    assert!(has("ReportsTo.Account.Parent.Owner.Manager.Alias") && has("Account.BillingCity"));
    assert!(!has("Account.Parent.Parent.Parent.Parent.Parent") && !has("Account.BillingAddress"));
    assert_eq!(emulator.api_calls(), 2);
}

#[tokio::test]
async fn a_dense_schema_keeps_its_hierarchies_and_stays_within_the_limit() {
    let emulator = Emulator::start().unwrap();
    let links = ["CreatedBy", "A", "B", "C", "D", "E", "F", "Parent"]
        .map(|name| Field::reference(&format!("{name}Id"), ["Node"]));
    let texts = (0..100).map(|n| Field::text(&format!("Text{n}__c")));
    emulator.define(Object::bare("Node").fields(links).fields(texts)).unwrap();
    let table = connect(&emulator).table_schema("Node", &parents(5)).await.unwrap();

    let below = table.expansions.iter().filter(|it| it.depth > 1);
    let members: usize = below
        .map(|it| if let ParentOutcome::Expanded { fields } = it.outcome { fields } else { 0 })
        .sum();
    assert!((MAX_PARENT_MEMBERS * 9 / 10..=MAX_PARENT_MEMBERS).contains(&members), "{members}");
    let has = |path| type_at(table.schema.fields(), path).is_some();
    assert!(
        has("Parent.Parent.Parent.Parent.Parent.Text0__c")
            && has("CreatedBy.Id")
            && has("A.Parent.Id")
    );
    let left_out = table.expansions.iter().find(|it| it.path == "A.CreatedBy").unwrap();
    assert_eq!(left_out.outcome, ParentOutcome::Skipped(SkipReason::SizeLimit));
}

#[tokio::test]
async fn references_that_cannot_be_structs_say_why() {
    let emulator = Emulator::start().unwrap();
    let fields = [
        Field::reference("Unnamed__c", ["User"]).with(|field| field.relationship_name = None),
        Field::reference("Clash__c", ["User"])
            .with(|field| field.relationship_name = Some("Name".into())),
        Field::reference("Hidden__c", ["Lead"]),
    ];
    emulator.define(Object::new("Odd__c").fields(fields)).unwrap();
    emulator.inject(
        Rule::new(Fault::status(404, "NOT_FOUND"))
            .on(Route::Describe)
            .containing("/Lead/")
            .always(),
    );
    let table = connect(&emulator).table_schema("Odd__c", &parents(1)).await.unwrap();
    let expected = [
        SkipReason::NoRelationshipName,
        SkipReason::NameCollision,
        SkipReason::ParentNotDescribable,
    ];
    assert_eq!(
        table.expansions.iter().map(|it| it.outcome).collect::<Vec<_>>(),
        expected.map(ParentOutcome::Skipped)
    );
    assert!(table.schema.fields().iter().all(|field| !field.data_type().is_nested()));
}

#[tokio::test]
async fn the_graph_marks_the_edges_that_it_does_not_follow() {
    let emulator = Emulator::start().unwrap();
    emulator
        .edit(|org| org.add_field("Account", Field::reference("Champion__c", ["Contact"])))
        .unwrap();
    let metadata = connect(&emulator);
    let edges = metadata
        .relationship_graph("contact", 2, &[Direction::Parent, Direction::Child])
        .await
        .unwrap();
    for (path, status, target) in [
        ("Account", EdgeStatus::Resolved, "Account"),
        ("ReportsTo", EdgeStatus::SelfReference, "Contact"),
        ("Account.Champion__r", EdgeStatus::Cyclic, "Contact"),
        ("Account.Owner", EdgeStatus::Resolved, "User"),
        ("Cases.Attachments", EdgeStatus::Resolved, "Attachment"),
        ("Mixed__c", EdgeStatus::UnnamedChild, "Mixed__c"),
    ] {
        let edge = edges.iter().find(|edge| edge.path == path).unwrap();
        assert_eq!((edge.status, edge.target_object.as_deref()), (status, Some(target)), "{path}");
    }
    assert!(edges.iter().all(|edge| edge.depth <= 2 && !edge.path.starts_with("ReportsTo.")));
}

#[tokio::test]
async fn parents_are_described_one_by_one_where_composite_is_refused() {
    let emulator = Emulator::start().unwrap();
    emulator.inject(Rule::new(Fault::status(403, "FORBIDDEN")).on(Route::Composite).always());
    let table = connect(&emulator).table_schema("Contact", &parents(1)).await.unwrap();
    assert!(
        ["Account.Name", "Owner.Alias"]
            .iter()
            .all(|path| type_at(table.schema.fields(), path).is_some())
    );
}
