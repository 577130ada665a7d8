//! A language server: diagnostics, definitions, hovers and outlines, from the commands' own front ends.

mod analysis;
mod answers;
mod symbols;
mod text;
mod workspace;

use std::io;
use std::time::Duration;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self, Notification as _};
use lsp_types::request::{self, Request as _};
use lsp_types::{OneOf, ServerCapabilities, TextDocumentSyncKind, TextDocumentSyncOptions};
use serde_json::{Value, from_value, json};

use self::workspace::Workspace;

pub mod codes {
    crate::codes! {
        UNRESOLVED = "D004", "In an editor: properties are only parsed, since their design has errors";
    }
}

/// Files are read again when the editor has been quiet for this long, or asks about them.
const PAUSE: Duration = Duration::from_millis(40);

/// Serves one editor on standard input and output. It is an error if that leaves without `shutdown`.
pub fn serve() -> io::Result<()> {
    let (connection, threads) = Connection::stdio();
    let (id, _) = connection.initialize_start().map_err(io::Error::other)?;
    let server = json!({ "name": "spectrans", "version": env!("CARGO_PKG_VERSION") });
    let greeting = json!({ "capabilities": capabilities(), "serverInfo": server });
    connection.initialize_finish(id, greeting).map_err(io::Error::other)?;
    let outcome = converse(&connection);
    drop(connection);
    outcome.and_then(|()| threads.join())
}

fn capabilities() -> ServerCapabilities {
    let synchronisation = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::FULL),
        save: Some(true.into()),
        ..TextDocumentSyncOptions::default()
    };
    ServerCapabilities {
        text_document_sync: Some(synchronisation.into()),
        definition_provider: Some(OneOf::Left(true)),
        hover_provider: Some(true.into()),
        document_symbol_provider: Some(OneOf::Left(true)),
        ..ServerCapabilities::default()
    }
}

fn converse(connection: &Connection) -> io::Result<()> {
    let send = |message: Message| connection.sender.send(message).map_err(io::Error::other);
    let publish = |workspace: &mut Workspace| {
        let notice =
            |parameters| Notification::new(notification::PublishDiagnostics::METHOD.into(), parameters);
        workspace.refresh().into_iter().try_for_each(|parameters| send(notice(parameters).into()))
    };
    let mut workspace = Workspace::default();
    loop {
        let message = match connection.receiver.recv_timeout(PAUSE) {
            Ok(message) => message,
            Err(_) => {
                publish(&mut workspace)?;
                connection.receiver.recv().map_err(|_| io::Error::other("the editor has gone"))?
            }
        };
        match message {
            Message::Request(request) => {
                publish(&mut workspace)?;
                if connection.handle_shutdown(&request).map_err(io::Error::other)? {
                    return Ok(());
                }
                send(respond(&workspace, request).into())?;
            }
            Message::Notification(notice) if notice.method == notification::Exit::METHOD => {
                return Err(io::Error::other("the editor sent `exit` with no `shutdown`"));
            }
            Message::Notification(notice) => {
                if let Err(error) = take_notice(&mut workspace, notice) {
                    let complaint =
                        json!({ "type": 1, "message": format!("a notification is malformed: {error}") });
                    send(Notification::new(notification::LogMessage::METHOD.into(), complaint).into())?;
                }
            }
            Message::Response(_) => {}
        }
    }
}

fn take_notice(
    workspace: &mut Workspace,
    Notification { method, params }: Notification,
) -> serde_json::Result<()> {
    match method.as_str() {
        notification::DidOpenTextDocument::METHOD => workspace.open(from_value(params)?),
        notification::DidChangeTextDocument::METHOD => workspace.change(from_value(params)?),
        notification::DidCloseTextDocument::METHOD => workspace.close(from_value(params)?),
        // A file that is not open may have changed too.
        notification::DidSaveTextDocument::METHOD | notification::DidChangeWatchedFiles::METHOD => {
            workspace.doubt_all()
        }
        _ => {}
    }
    Ok(())
}

fn respond(workspace: &Workspace, Request { id, method, params }: Request) -> Response {
    let answer: serde_json::Result<Value> = match method.as_str() {
        request::GotoDefinition::METHOD => {
            from_value(params).map(|at| json!(answers::definition(workspace, &at)))
        }
        request::HoverRequest::METHOD => from_value(params).map(|at| json!(answers::hover(workspace, &at))),
        request::DocumentSymbolRequest::METHOD => {
            from_value(params).map(|of| json!(answers::outline(workspace, &of)))
        }
        _ => {
            return Response::new_err(
                id,
                ErrorCode::MethodNotFound as i32,
                format!("`{method}` is not supported"),
            );
        }
    };
    match answer {
        Ok(result) => Response::new_ok(id, result),
        Err(error) => Response::new_err(id, ErrorCode::InvalidParams as i32, error.to_string()),
    }
}
