// Plans in the shapes that GSD and spec-kit write.

export const ROADMAP = `# Roadmap: Bakery

## Phases

<details>
<summary>✅ v1.0 Stall (Phases 1-2) - SHIPPED 2026-01-10</summary>

- [x] Phase 1: Dough (2/2 plans) — completed 2026-01-05
- [x] **Phase 2: Oven** - A hot box

</details>

- [x] **Phase 4: Till** - Takes money (completed 2026-02-01)
- [ ] **Phase 5: Shelves** - Holds bread
- [ ] **Phase 6: Van** - Delivers

## Phase Details

<details>
<summary>v1.1 Shop (Phases 4-5)</summary>

### Phase 4: Till
**Goal**: Customers can pay
**Success Criteria** (what must be TRUE):
  1. A coin is counted
**Plans**: 1 plan

Plans:
- [x] 04-01-PLAN.md — Count coins

### Phase 5: Shelves
**Goal**: Bread is on show
**Depends on**: Phase 4
**Success Criteria** (what must be TRUE):
  1. Rye is at eye level
  2. Nothing falls
**Plans**: 3 plans

**Wave 1**
- [ ] 05-01-PLAN.md — Saw boards
- [ ] 05-02-PLAN.md — Buy screws

**Wave 2** *(blocked on Wave 1 completion)*
- [ ] 05-03-PLAN.md — Put them up

</details>

<details>
<summary>v2.0 Town (Phase 6)</summary>

**Milestone Goal:** Bread in every street

### Phase 6: Van
**Goal**: Bread travels
**Plans**: TBD

</details>

## Progress

| Phase | Milestone | Plans Complete | Status | Completed |
|-------|-----------|----------------|--------|-----------|
| 1. Dough | v1.0 | 2/2 | Complete | 2026-01-05 |
| 2. Oven | v1.0 | 1/1 | Complete | 2026-01-10 |
| 3. Sign | v1.0 | 1/1 | Complete | 2026-01-10 |
| 4. Till | v1.1 | 1/1 | Complete | 2026-02-01 |
| 5. Shelves | v1.1 | 0/3 | Not started | - |
| 6. Van | v2.0 | 0/TBD | Not started | - |

## Coverage

| Requirement | Phase | Status |
|---|---|---|
| SHOP-01 | Phase 5 | Pending |
| TOWN-01 | Phase 6 | Complete |

## Notes

- Phase 5: ask the carpenter first
- **Phase 5: Shelves** - oak would be nice
- [ ] Phase 6: renew the licence

## Money

- **Phase 5: Shelves** - the dear one
- Phase 6: see the bank

**Phase 5** is paid for.

---
*Last updated: 2026-02-01*
`;

export const TASKS = `# Tasks: Loyalty card

## Format: \`[ID] [P?] [Story] Description\`

- **[P]**: May run side by side

## Phase 1: Setup

**Purpose**: A place to work

- [x] T001 Make the folders

---

## Phase 2: Foundational (Blocking Prerequisites)

- [X] T002 [P] Add the database

**Checkpoint**: Stories can start

---

## Phase 3: User Story 1 - Collect stamps (Priority: P1) 🎯 MVP

**Goal**: A loaf earns a stamp

### Tests for User Story 1

- [ ] T003 [P] [US1] Test stamping
- [ ] T004 [P] [US1] Test a full card

### Implementation for User Story 1

- [ ] T005 [P] [US1] Add the card
- [ ] T006 [P] [US1] Add the stamp
- [ ] T007 [P] [US1] Print the card (depends on T005)
- [ ] T008 [US1] Add the route

---

## Phase 4: Polish

- [ ] T009 Write the guide

---

## Dependencies & Execution Order

- **Setup (Phase 1)**: Needs nothing
- **Phase 4**: Comes last
`;
