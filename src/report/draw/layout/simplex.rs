//! Places points on a line so that a weighted sum of distances is least. It chooses both the layers
//! and the places within them.
//!
//! This is the network simplex method of Gansner, Koutsofios, North and Vo, "A technique for
//! drawing directed graphs" (1993).

/// How many constraints the search may look at. Past that it keeps what it has, which is feasible.
const EFFORT: usize = 60_000_000;

/// `after` is at least `gap` beyond `before`.
#[derive(Clone, Copy)]
struct Constraint {
    before: usize,
    after: usize,
    gap: i32,
}

/// The constraints must form no cycle.
pub struct Program {
    constraints: Vec<Constraint>,
    /// What it costs to move each point on by one.
    costs: Vec<i64>,
    /// This point is at zero, and before all others.
    origin: usize,
}

/// A spanning tree of constraints that have no slack.
struct Tree {
    /// The constraints of the tree at each point.
    incident: Vec<Vec<usize>>,
    /// Each point with the constraint to its parent. A subtree is a run of this list.
    preorder: Vec<(usize, usize)>,
    position: Vec<usize>,
    /// For each point, the size of its subtree and the cost of moving that on by one.
    subtrees: Vec<(usize, i64)>,
}

impl Program {
    pub fn new(points: usize) -> Self {
        let mut program = Program { constraints: Vec::new(), costs: vec![0; points + 2], origin: points };
        // A slight pull between the two ends keeps unrelated points together.
        program.separate(points, points + 1, 0, 1);
        (0..points).for_each(|point| program.extend(point, 0, 0));
        program
    }

    /// Each unit of the distance costs `weight`.
    pub fn separate(&mut self, before: usize, after: usize, gap: i32, weight: i64) {
        self.constraints.push(Constraint { before, after, gap });
        self.costs[before] -= weight;
        self.costs[after] += weight;
    }

    /// Makes the two ends of the line leave room before and after a point.
    pub fn extend(&mut self, point: usize, before: i32, after: i32) {
        self.separate(self.origin, point, before, 0);
        self.separate(point, self.origin + 1, after, 0);
    }

    /// Pulls two points, each with an offset, towards each other.
    pub fn align(&mut self, ends: [(usize, i32); 2], weight: i64) {
        let helper = self.costs.len();
        self.costs.push(0);
        self.separate(self.origin, helper, 0, 0);
        for (point, offset) in ends {
            self.separate(point, helper, offset, weight);
        }
    }

    /// The least of the places is zero.
    pub fn solve(&self) -> Vec<i32> {
        let (mut places, mut tree) = self.earliest();
        for _ in 0..EFFORT / self.constraints.len() {
            let gain = |&(point, leaving): &(usize, usize)| {
                -i64::from(self.freedom(point, leaving)) * tree.subtrees[point].1
            };
            let best = tree.preorder[1..].iter().copied().filter(|it| gain(it) > 0).max_by_key(gain);
            let Some((point, leaving)) = best else { break };
            let Some(entering) = self.slide(&tree, &mut places, point, leaving, 1) else { break };
            for end in self.ends(leaving) {
                tree.incident[end].retain(|&constraint| constraint != leaving);
            }
            self.ends(entering).into_iter().for_each(|end| tree.incident[end].push(entering));
            self.survey(&mut tree);
        }
        // What can move for free goes to the middle of its room.
        for &(point, constraint) in tree.preorder[1..].iter().filter(|it| tree.subtrees[it.0].1 == 0) {
            self.slide(&tree, &mut places, point, constraint, 2);
        }
        places.truncate(self.origin);
        let least = places.iter().copied().min().unwrap_or(0);
        places.iter().map(|place| place - least).collect()
    }

    fn ends(&self, constraint: usize) -> [usize; 2] {
        [self.constraints[constraint].before, self.constraints[constraint].after]
    }

    /// The direction in which a constraint lets a point go.
    fn freedom(&self, point: usize, constraint: usize) -> i32 {
        if self.constraints[constraint].after == point { 1 } else { -1 }
    }

    /// Every point as early as it can be.
    fn earliest(&self) -> (Vec<i32>, Tree) {
        let count = self.costs.len();
        let (mut onward, mut waiting) = (vec![Vec::new(); count], vec![0; count]);
        for (index, constraint) in self.constraints.iter().enumerate() {
            onward[constraint.before].push(index);
            waiting[constraint.after] += 1;
        }
        let (mut places, mut tightest, mut ready) = (vec![0; count], vec![None; count], vec![self.origin]);
        while let Some(point) = ready.pop() {
            for &index in &onward[point] {
                let Constraint { after, gap, .. } = self.constraints[index];
                if places[point] + gap >= places[after] {
                    (places[after], tightest[after]) = (places[point] + gap, Some(index));
                }
                waiting[after] -= 1;
                ready.extend((waiting[after] == 0).then_some(after));
            }
        }
        let mut incident = vec![Vec::new(); count];
        for constraint in tightest.into_iter().flatten() {
            self.ends(constraint).into_iter().for_each(|end| incident[end].push(constraint));
        }
        let mut tree =
            Tree { incident, preorder: Vec::new(), position: vec![0; count], subtrees: vec![(0, 0); count] };
        self.survey(&mut tree);
        (places, tree)
    }

    fn survey(&self, tree: &mut Tree) {
        let across = |point, constraint: usize| {
            let Constraint { before, after, .. } = self.constraints[constraint];
            if before == point { after } else { before }
        };
        tree.preorder.clear();
        let mut stack = vec![(self.origin, usize::MAX)];
        while let Some((point, upward)) = stack.pop() {
            (tree.position[point], tree.subtrees[point]) = (tree.preorder.len(), (1, self.costs[point]));
            tree.preorder.push((point, upward));
            for &constraint in &tree.incident[point] {
                if constraint != upward {
                    stack.push((across(point, constraint), constraint));
                }
            }
        }
        for &(point, upward) in tree.preorder[1..].iter().rev() {
            let ((size, cost), parent) = (tree.subtrees[point], &mut tree.subtrees[across(point, upward)]);
            *parent = (parent.0 + size, parent.1 + cost);
        }
    }

    /// Moves a subtree away from its parent, by its room over `divisor`. Gives the constraint that limits it.
    fn slide(
        &self,
        tree: &Tree,
        places: &mut [i32],
        top: usize,
        upward: usize,
        divisor: i32,
    ) -> Option<usize> {
        let direction = self.freedom(top, upward);
        let run = tree.position[top]..tree.position[top] + tree.subtrees[top].0;
        let mut limit: Option<(i32, usize)> = None;
        for (index, &Constraint { before, after, gap }) in self.constraints.iter().enumerate() {
            let (pushing, pushed) = if direction > 0 { (before, after) } else { (after, before) };
            if run.contains(&tree.position[pushing]) && !run.contains(&tree.position[pushed]) {
                let slack = places[after] - places[before] - gap;
                if limit.is_none_or(|(least, _)| slack < least) {
                    limit = Some((slack, index));
                }
            }
        }
        let (room, constraint) = limit?;
        tree.preorder[run].iter().for_each(|&(point, _)| places[point] += direction * (room / divisor));
        Some(constraint)
    }
}
