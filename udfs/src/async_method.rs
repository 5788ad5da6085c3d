//! The async methods of DataFusion's traits, in a form that is quick to compile.
//!
//! `#[async_trait]` gives each method bounds between its lifetimes. Under such bounds rustc keeps no proof
//! that a type is `Send`. So for each method whose future holds an `Expr`, a `LogicalPlan` or a
//! `SessionState`, it walks all of DataFusion's types anew, which takes about five seconds. Here the proof
//! is made in a function with no bounds, and so only once for a crate.

/// Implements the trait's method of this name by a plain `async fn` with the same parameters, as in
/// `async_method!(scan = Table::plan)`. The types that its signature names must be in scope.
#[doc(hidden)]
#[macro_export]
macro_rules! async_method {
    (scan = $type:ident::$inner:ident) => {
        $crate::async_method!($type::$inner as scan<'state, 'projection, 'filters>(
            state: &'a dyn Session,
            projection: Option<&'a Vec<usize>>,
            filters: &'a [Expr],
            limit: Option<usize>
        ) -> Arc<dyn ExecutionPlan>);
    };
    (create = $type:ident::$inner:ident) => {
        $crate::async_method!($type::$inner as create<'session, 'command>(
            session: &'a dyn Session,
            command: &'a CreateExternalTable
        ) -> Arc<dyn TableProvider>);
    };
    // Any other method is spelled out. It must declare a lifetime for each reference, as the trait's does,
    // though all of them need last only for `'a`, as long as the future.
    ($type:ident::$inner:ident as $name:ident<$($life:lifetime),*>($($arg:ident: $of:ty),*) -> $out:ty) => {
        fn $name<'this, $($life,)* 'a>(&'this self, $($arg: $of),*) -> futures::future::BoxFuture<'a, Result<$out>>
        where
            'this: 'a,
            $($life: 'a,)*
        {
            fn boxed<'a>(this: &'a $type, $($arg: $of),*) -> futures::future::BoxFuture<'a, Result<$out>> {
                Box::pin(this.$inner($($arg),*))
            }
            boxed(self, $($arg),*)
        }
    };
}
