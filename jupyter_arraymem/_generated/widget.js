// Generated from labextension/src by make bundles. Do not edit.
var Le=Symbol.for("jupyter-arraymem:host"),Oe=globalThis;function te(e){return Oe[Le]?.(e)}function ne(e,t){let n=null,r=!1,s=(m,d)=>{(d==="restarting"||d==="autorestarting"||d==="dead")&&(n=null,t(d==="dead"?"dead":"restarted"))},a=(m,d)=>{let u=["restarting","autorestarting","dead"].includes(e.status);(d==="connected"?r:!r&&!u)&&(r=!r,t(r?"lost":"found"))},o=(m,{header:d,parent_header:u})=>{if(d.msg_type==="status"&&"msg_id"in u){let c=n!==null&&n!==d.session;n=d.session,c&&t("restarted")}},l=()=>t("dead");return e.statusChanged.connect(s),e.connectionStatusChanged.connect(a),e.iopubMessage.connect(o),e.disposed.connect(l),()=>{e.statusChanged.disconnect(s),e.connectionStatusChanged.disconnect(a),e.iopubMessage.disconnect(o),e.disposed.disconnect(l)}}var T=class extends Error{},P=class{constructor(t){this.send=t;this.waiting=new Map;this.prefix=Math.random().toString(36).slice(2);this.count=0}request(t,n){let r=`${this.prefix}-${++this.count}`;return new Promise((s,a)=>{this.send({...n,id:r,action:t}),this.waiting.set(r,{resolve:s,reject:a})})}receive(t){let{id:n,result:r,error:s}=t??{},a=typeof n=="string"?this.waiting.get(n):void 0;this.waiting.delete(n),typeof s=="string"?a?.reject(new Error(s)):a?.resolve(r)}abandonRequests(){this.waiting.forEach(t=>t.reject(new T)),this.waiting.clear()}};var A=class{constructor(t,n){this.refresh=t;this.leastWaitMs=n;this.previous=0;this.seconds=0;this.finishedAt=0}get notice(){return this.rest===0?null:`This heap is slow to walk (${this.seconds.toFixed(1)} s), so the report refreshes less often: every ${Math.ceil(this.rest)} s at most. \u21BB refreshes at once.`}record(t){this.seconds=t>1?t:Math.min(t,this.previous),this.previous=t,this.finishedAt=performance.now()}request(){this.cancel();let t=Math.max(this.finishedAt+this.rest*1e3-performance.now(),this.leastWaitMs);t>0?this.timer=setTimeout(this.refresh,t):this.refresh()}cancel(){clearTimeout(this.timer)}reset(){this.cancel(),this.previous=this.seconds=0}get rest(){return this.seconds>.5?this.seconds*10:0}};var re="%pip install --upgrade jupyter-arraymem",Ne={"no document":"Open a notebook or a console to see its arrays.",none:"This document has no kernel. Select a Python kernel to see its arrays.",dead:"The kernel has stopped. Restart it to see its arrays.",gone:"Its kernel has gone. Run the cell again for current figures.","not python":"This kernel is not Python. Switch to a Python kernel to see its arrays.","not installed":`This kernel cannot load jupyter-arraymem. Install the package: ${re}`,outdated:`This kernel's jupyter-arraymem is too old. Upgrade it, then restart the kernel: ${re}`,unloaded:"The extension was unloaded. To go on: %load_ext jupyter_arraymem"},He=["none","dead","gone","unloaded"];function N(e=null){return{status:{kind:"old",now:null},page:e,cells:e?.cells??[],message:null}}function ie(e,t){switch(t.kind){case"restarted":return N();case"connecting":return N(e.page);case"lost":return{...e,status:{kind:"connection lost",now:null},message:null};case"absent":{let{cause:n}=t,r=He.includes(n)?e.page:null;return{...N(r),status:{kind:"no kernel",now:null,cause:n}}}case"news":return ae(e,t.news);case"page":{let{page:n}=t,r=e.message?.kind==="failure"?null:e.message;return ae({...e,page:n,message:r},{moment:n.moment,cells:n.cells})}case"message":{let{status:n}=e,r=t.message?.kind==="failure"&&n.kind==="live";return{...e,status:r?{kind:"old",now:n.now}:n,message:t.message}}}}function ae(e,{moment:t,gauges:n,seconds:r=0,cells:s}){let{status:a,page:o}=e,l=a.now?.revision===t.revision&&a.now.running===t.running,m=l&&a.kind==="busy"?a.readings:null;return{status:t.running?{kind:"busy",now:t,readings:n?{gauges:n,seconds:r}:m}:{kind:o?.moment.revision===t.revision?"live":"old",now:t},page:o,cells:s??e.cells,message:l?e.message:null}}function x({status:e}){return e.now!==null}function z(e){return x(e)&&e.status.kind!=="busy"}function B({cell:e,time:t}){let n=new Date(t*1e3),r=n.toDateString()===new Date().toDateString(),s=n.toLocaleString([],{timeStyle:"short",dateStyle:r?void 0:"medium"});return e===null?s:`cell ${e}, ${s}`}function se({status:e,page:t}){let n=t?`As of ${B(t.moment)}.`:"";switch(e.kind){case"live":return t?.summary??"";case"busy":return`A cell is running. ${t?`The rows are as of ${B(t.moment)}.`:""}`.trim();case"old":return e.now&&t?`${n} The kernel has moved on.`:`${n} Waiting for the kernel\u2026`.trim();case"no kernel":return`${n} ${Ne[e.cause]}`.trim();case"connection lost":return`${n} The connection to the server is lost.`.trim()}}var j=class{constructor(t){this.options=t;this.query=()=>{throw new Error("The session has no view.")};this.onChange=()=>{};this.request=null;this.isOwed=!1;this.channel=new P(n=>t.send(n)),this.pace=new A(()=>this.refresh(),t.settleMs),this.state=N(t.page)}get isWaiting(){return this.request!==null||this.isOwed&&x(this.state)}dispatch(t){["connecting","restarted","lost","absent"].includes(t.kind)&&(this.request=null,this.channel.abandonRequests(),this.pace.reset()),this.state=ie(this.state,t),this.onChange()}receive(t){t?.moment?this.hear(t,this.options.follows()):this.channel.receive(t)}async greet(){await this.channel.request("ping",{}).then(t=>this.hear({moment:t},!1),()=>{})}want(){this.isOwed=!0,x(this.state)&&this.state.status.kind!=="busy"&&this.refresh(),this.onChange()}refresh(){this.pace.cancel(),this.request||this.ask()}hear(t,n){this.dispatch({kind:"news",news:t});let{status:r,page:s}=this.state;r.kind==="busy"?this.pace.cancel():this.isOwed||t.moment.frees!==s?.moment.frees?this.refresh():r.kind==="old"&&n&&this.pace.request()}async ask(){let t=this.request={};this.isOwed=!1,this.onChange();let n=await this.channel.request("page",{query:this.query()}).then(r=>r.moment?{kind:"page",page:r}:{kind:"absent",cause:"outdated"},r=>r instanceof T?null:{kind:"message",message:{kind:"failure",text:r.message}});n&&this.request===t&&(this.request=null,this.pace.cancel(),this.pace.record(n.kind==="page"?n.page.seconds??0:0),this.dispatch(n),this.isOwed&&this.want())}};function i(e,{onclick:t,...n},...r){let s=document.createElement(e);for(let[a,o]of Object.entries(n))(typeof o=="string"||o===!0)&&s.setAttribute(a,o===!0?"":o);return s.onclick=t??null,s.append(...le(r)),s}function f(e,...t){return i("button",{type:"button",...e},...t)}function v(e,t,...n){return f({...t,onclick:s=>{s.stopPropagation(),e&&t.onclick?.(s)},"aria-disabled":!e&&"true"},...n)}function y(e,t){return`${(100*e/(t||1)).toFixed(2)}%`}function E(e,...t){let n=le(t),r=[...e.childNodes],s=n.map(a=>{let o=r.findIndex(m=>oe(m)===oe(a)),[l]=o<0?[]:r.splice(o,1);return l?Pe(l,a):a});r.forEach(a=>a.remove()),s.forEach((a,o)=>{e.childNodes[o]!==a&&e.insertBefore(a,e.childNodes[o]??null)})}function le(e){return e.flat().filter(t=>!!t).map(t=>typeof t=="string"?document.createTextNode(t):t)}function oe(e){return`${e.nodeName} ${e instanceof HTMLElement?e.dataset.key??"":""}`}function Pe(e,t){if(e instanceof HTMLElement&&t instanceof HTMLElement){for(let n of e.getAttributeNames().filter(r=>!t.hasAttribute(r)))e.removeAttribute(n);for(let{name:n,value:r}of t.attributes)e.getAttribute(n)!==r&&e.setAttribute(n,r);e.onclick=t.onclick,E(e,[...t.childNodes])}else e.nodeValue!==t.nodeValue&&(e.nodeValue=t.nodeValue);return e}function _(e){return i("span",{class:`am-swatch am-fill-${e}`,"aria-hidden":"true"})}function D(){return i("span",{class:"am-badge",title:"Has grown in cell after cell"},"\u2197 growing")}function C(e,t,n="disclosure"){return f({class:"am-disclosure","data-key":n,"aria-expanded":String(e),"aria-label":t})}function q(e,t,n){if(t===null||!n.host)return e;let r=()=>n.reveal(t);return v(!0,{class:"am-link",title:`Go to cell ${t}`,onclick:r},e)}function R({page:e,size:t,total:n},r,s,a=""){if(n<=t)return null;let o=Math.min((e+1)*t,n),l=(m,d,u,c)=>v(c,{class:"am-small","data-key":d,"aria-label":`${d} ${r}`,onclick:()=>s(u)},m);return i("div",{class:"am-pager am-muted","data-key":"pager"},l("\u2039","Previous",e-1,e>0),i("span",{},`${e*t+1}\u2013${o} of ${n.toLocaleString("en")}${a}`),l("\u203A","Next",e+1,o<n))}function k({state:e}){let t=e.status.kind==="busy"?"the cell to end":"the kernel",n=x(e)?`Waiting for ${t}\u2026`:"This needs the kernel.";return i("div",{class:"am-muted am-note"},n)}function G(e,t){let n=Math.max(1,...e);return Math.max(n,...t.map(r=>r&&n>=.25*r?r:0))}function ce({devices:e,process:t,gauges:n}){let r=o=>n.find(l=>l.label===o)?.limit??null,s=[...e.map(o=>Ae(o,r(o.name))),...t?[Be(t,r("process"))]:[]],a=G(s.map(({segments:o})=>o.reduce((l,{nbytes:m})=>l+m,0)),s.map(o=>o.limit));return s.map(o=>ze(o,a))}function Ae(e,t){let n={fill:"unknown",label:"In use, but in no array",size:""};return{name:e.name,figure:[i("strong",{},e.size),i("span",{class:"am-muted"}," in arrays")],segments:[...e.parts.map(r=>({...r,fill:r.holder})),...e.unexplained>0?[{...n,nbytes:e.unexplained}]:[]],limit:t,remarks:[e.allocator,e.peak,e.driver]}}function Be({size:e,parts:t,peak:n},r){let s=t.map(a=>({...a,fill:`part-${a.name}`}));return{name:"process",figure:[i("strong",{},e)],segments:s,limit:r,remarks:[n]}}function ze({name:e,figure:t,segments:n,limit:r,remarks:s},a){let o=n.filter(d=>d.size),l=o.map(({label:d,size:u})=>`${d} ${u}`).join(", "),m=Math.min(r??a,a);return i("section",{class:"am-device","data-key":`bar ${e}`},i("div",{class:"am-spread"},i("strong",{},e),i("span",{},t)),i("div",{class:"am-bar",style:`width: ${y(m,a)}`,role:"img","aria-label":`${e}: ${l}`},n.map(({fill:d,label:u,nbytes:c,size:p})=>i("span",{class:`am-fill-${d}`,style:`width: ${y(c,m)}`,title:p?`${u}: ${p}`:u}))),i("div",{class:"am-legend"},o.map(({fill:d,label:u,size:c})=>i("span",{},_(d),i("span",{class:"am-muted"},u),c))),s.map(d=>d&&i("div",{class:"am-muted am-remark"},d)))}var je=8,_e=1.25;function de(e){let{status:t,page:n,cells:r}=e.state,s=t.kind==="busy"?t.readings:null,a=s?.gauges??n?.gauges??[],o=a.find(p=>p.device===e.expansion.device)??De(a);if(!o||!(s||r.length))return null;let l=[o.nbytes,...o.points,...r.map(p=>p.uses[o.device]?.peak??0)],m=_e*G(l,[o.limit]),d=r.reduce((p,g)=>(g.nbytes??-1)>(p?.nbytes??-1)?g:p,null),u=Math.ceil(r.length/(je-(s?3:0))),c=s!==null||t.kind==="live";return i("section",{class:`am-chart ${c?"":"am-dated"}`,"data-key":"chart","aria-label":"Chart"},i("div",{class:"am-gauges"},a.map(p=>qe(p,p===o,e))),i("div",{class:"am-plot"},Ge(o,m),r.map((p,g)=>{let h=(r.length-1-g)%u===0;return Fe(p,o,m,d?.nbytes??0,h,e)}),s&&We(o,m,t.now?.cell??null,s.seconds)),i("div",{class:"am-legend am-muted"},o.course&&i("span",{class:"am-course"},o.course),r.length>0&&[F("after","after each cell"),F("peak","peak"),F("arrays",d?`arrays, up to ${d.size}`:"arrays")],r.some(p=>p.nbytes===null)&&F("unmeasured","not measured")),!!n?.growing.length&&i("div",{class:"am-growing"},D(),i("code",{},n.growing.join(", "))))}function De(e){return e.slice(0,-1).filter(n=>n.nbytes>0).sort((n,r)=>r.nbytes-n.nbytes)[0]??e[e.length-1]}function qe(e,t,n){let r=()=>{n.expansion.device=e.device,n.render()};return f({class:"am-gauge","data-key":`gauge ${e.device}`,"aria-pressed":String(t),onclick:r},`${e.label} `,i("strong",{"data-live":e.device},e.size),i("span",{class:"am-muted"}," in use"))}function Ge({limit:e,limit_size:t},n){if(!e)return null;let r=e<=n;return i("div",{class:"am-limit","data-key":"limit"},i("div",{class:r?"am-near":"",style:`height: ${r?y(n-e,n):"auto"}`},`limit ${t}${r?"":" \u2191"}`))}function Fe({cell:e,nbytes:t,size:n,uses:r},{device:s,label:a},o,l,m,d){let u=r[s],c=(g,h,b)=>i("span",{class:`am-${g}`,style:`height: ${y(h,b)}`}),p=`Cell ${e}: ${a} ${u?.text??"not measured"}; arrays ${n}`;return f({class:"am-column","data-key":`cell ${e}`,"data-cell":String(e),tabindex:"-1",title:p,"aria-label":p,onclick:()=>d.reveal(e)},i("span",{class:"am-use"},u?[c("peak",u.peak,o),c("after",u.after,o)]:c("unmeasured",1,1)),i("span",{class:"am-strip"},t===null?c("unmeasured",1,1):c("arrays",t,l)),i("span",{class:"am-number"},m&&String(e)))}function We({points:e},t,n,r){let s=e.map((o,l)=>`${y(l,e.length-1)} ${y(t-o,t)}`),a=r<120?`${Math.floor(r)} s`:`${Math.floor(r/60)} min`;return i("div",{class:"am-running","data-key":"running"},i("span",{class:"am-use"},i("span",{class:"am-curve",style:`clip-path: polygon(0 100%, ${s.join()}, 100% 100%)`})),i("span",{class:"am-strip"}),i("span",{class:"am-number"},n===null?a:`cell ${n}, ${a}`))}function F(e,t){return i("span",{},i("span",{class:`am-swatch am-${e}`}),t)}var Ie=/^(.*?:) (%(?:live_arrays|config|pip|load_ext) .*)$/s;function W(e,{host:t}){let n=t?.insert;return i("div",{class:"am-code"},i("pre",{},e),i("span",{class:"am-buttons"},v(!0,{class:"am-small",onclick:Ke},"Copy"),n&&v(!0,{class:"am-small",title:"Add it as a new cell, without running it",onclick:()=>n(e)},"Insert")))}function $(e,t){let[,n,r]=Ie.exec(e)??[];return r?[n,W(r,t)]:[e]}function Ke({target:e}){let t=e.closest(".am-code")?.querySelector("pre");t&&(getSelection()?.selectAllChildren(t),document.execCommand("copy"))}function me(){return{holders:[],libraries:[],devices:[],minSize:0,search:"",sort:"holds",top:0,open:[],details:[],pages:[]}}var I=class{constructor(){this.mode="part";this.listPage=0;this.parts=new Map;this.why=new Set}choose(t){this.mode=t,this.parts.clear(),this.why.clear()}},K=class{constructor(t){this.roots=new Map;this.pages=new Map;this.closedGroups=new Set;this.groupsInFull=new Set;this.device=null;this.narrowing={...me(),...t}}narrow(t){this.narrowing={...this.narrowing,...t},this.pages.clear()}query(){let t=[...this.roots];return{...this.narrowing,pages:[...this.pages],open:t.flatMap(([n,r])=>r.mode==="list"?[[n,r.listPage]]:[]),details:t.map(([n,{mode:r,parts:s,why:a}])=>({root:n,by:r==="list"?null:r,parts:[...s],why:[...a,n]}))}}};function L(e,t){return!e.delete(t)&&e.add(t).has(t)}var Q=class{constructor(t,n){this.session=t;this.render=n;this.question=null}ask(t){this.session.dispatch({kind:"message",message:null}),this.send({root:t,plan:null,wasConfirmed:!1})}forget(){this.question=null}cancel(){if(this.question&&pe(this.question)){let{root:t}=this.question;this.question=null,this.render(t===null?"free":`free ${t}`)}}confirmation(t){if(this.question?.root!==t)return null;let{plan:n,wasConfirmed:r}=this.question,s=()=>{this.send({root:t,plan:null,wasConfirmed:!0},n)};return i("div",{class:"am-confirm","data-key":"question",role:"alertdialog","aria-label":"What goes"},n?Qe(n,r):i("div",{},"Waiting for the kernel\u2026"),i("div",{class:"am-buttons","data-key":"buttons"},n&&f({class:"am-primary","data-key":"confirm",onclick:s},"Confirm"),pe(this.question)&&f({"data-key":"cancel",onclick:()=>this.cancel()},"Cancel")))}async send(t,n){this.question=t,this.render();let s={targets:t.root===null?[]:[t.root],confirmed:n?.dropped,offer:n?.offer};try{let a=await this.session.channel.request("free",s);a.done?this.finish(t,{kind:"result",text:a.result}):a.givesBack?this.question===t&&(t.plan=a,this.render("confirm")):(this.finish(t,{kind:"result",text:"There is nothing to free any more."}),this.session.refresh())}catch(a){a instanceof T||(this.finish(t,{kind:"refusal",text:a.message}),this.session.refresh())}}finish(t,n){this.question=this.question===t?null:this.question,this.session.dispatch({kind:"message",message:n}),this.render("message")}};function pe({plan:e,wasConfirmed:t}){return e!==null||!t}function Qe(e,t){let n=e.droppedText?["This drops ",i("code",{},e.droppedText)," and gives back "]:["This collects the garbage and gives back "];return[t&&i("div",{},i("strong",{},"What would go has changed since you were asked.")),i("div",{},n,i("strong",{},e.size),". Your variables stay."),...e.notes.map(r=>i("div",{},r))]}function ue(e,t,n){let{state:r,freeing:s}=n,{status:a,page:o,message:l}=r,m=a.kind==="live",d={class:"am-primary","data-key":"free",onclick:()=>s.ask(null)};return[i("div",{class:"am-spread","data-key":"title"},i("strong",{class:"am-title",title:e},e),i("span",{class:"am-state",title:o?`As of ${B(o.moment)}`:void 0},a.kind),v(x(r),{class:"am-small",title:"Refresh","aria-label":"Refresh",onclick:t},"\u21BB")),i("div",{class:"am-spread am-headline","data-key":"headline"},o&&v(z(r)&&o.releasable!==null,d,m&&o.releasable?`Free ${o.releasable}`:"Free"),i("div",{},$(se(r),n))),i("div",{class:l?`am-${l.kind}`:"","data-key":"message",role:"status",tabindex:"-1"},l&&$(l.text,n)),s.confirmation(null)]}var ge={ArrowUp:-1,ArrowDown:1},J={ArrowLeft:"false",ArrowRight:"true"};function he(e,t){let n=r=>{let{target:s,key:a}=r;!(s instanceof HTMLElement)||!e.contains(s)||r.ctrlKey||r.metaKey||r.altKey||r.shiftKey&&a==="Enter"||(r.stopPropagation(),a==="Escape"?t():r.repeat&&a==="Enter"?r.preventDefault():s.classList.contains("am-disclosure")&&(a in ge||a in J)&&(r.preventDefault(),Ue(e,s,a)))};return window.addEventListener("keydown",n,!0),()=>window.removeEventListener("keydown",n,!0)}function Ue(e,t,n){let r=[...e.querySelectorAll(".am-disclosure")];r[r.indexOf(t)+(ge[n]??0)]?.focus(),n in J&&t.getAttribute("aria-expanded")!==J[n]&&t.click()}function H(e,t,n){let[,r]=t?.reasons.find(([a])=>a===e)??[],s=typeof r=="object"?Ve(r,n):r&&[$(r,n)];return i("div",{class:"am-reason","data-key":`reason ${e}`},s?s.map(a=>i("div",{},a)):k(n))}function Ve(e,t){let n=(s,a)=>[i("span",{class:"am-muted"},`${s} `),i("code",{},a)],r=[...e.paths.map(s=>n("Held by",s)),...e.made?[n("Made in",e.made)]:[],...e.remedies.map(({leadIn:s,code:a})=>[`${s}:`,W(a,t)]),...e.notes.map(s=>$(s,t)),...e.command?[[`${e.leadIn}:`,W(e.command,t)]]:[]];return r.length?r:[["There is no remedy for this alone."]]}var Ye=5,Je=.02,X=[211,168,36,275,345,100];function fe(e,t){let n=[...be(O(e),Je*e.nbytes,0,0)],r=Math.max(0,...n.map(({level:o})=>o+1)),s=({way:o,label:l,title:m,size:d,left:u,nbytes:c,level:p,hue:g})=>{let b=`${`left: ${y(u,e.nbytes)}; width: ${y(c,e.nbytes)}`}; --level: ${p}; --hue: ${g??X[0]}`,S=i("span",{},l,i("span",{},` ${d}`));return i("span",{class:d?"":"am-rest",style:b,title:m,onclick:()=>t(o)},S)},a={class:"am-icicle","data-key":"icicle",style:`--levels: ${r}`};return r?i("div",{...a,"aria-hidden":"true"},n.map(s)):null}function*be(e,t,n,r,s){let a=e[e.length-1];if(!a?.count||r===Ye)return;let o=(a.children??[]).filter(u=>u.nbytes>=t),l=n;for(let[u,c]of o.entries()){let{name:p,size:g,nbytes:h}=c,b={way:[...e,...O(c)],hue:s??X[u%X.length]};yield{...b,label:Xe(p),title:`${c.path||p}: ${g}`,size:g,left:l,nbytes:h,level:r},yield*be(b.way,t,l,r+1,b.hue),l+=h}let[m,d]=[a.count-o.length,n+a.nbytes-l];if(d>=t){let u=`${m.toLocaleString("en")} ${o.length?"more":"parts"}`;yield{way:e,label:u,title:`${a.path||a.name}: ${u}`,size:"",left:l,nbytes:d,level:r,hue:s}}}function O(e){let t=e.count===1&&e.children?.[0];return[e,...t?O(t):[]]}function Xe(e){return e.replace(/^\['(.*)'\]$|^\./,"$1")}function xe({top:e,notes:t},n,r,s){let a=c=>{let p=c.filter(g=>g.count>0);p.forEach(({key:g})=>r.parts.set(g,r.parts.get(g)??0)),p.some(g=>!g.children)&&s.ask()},o=c=>`part ${n.root} ${c.key}`,l=c=>L(r.why,c)?s.ask():s.render(),m=c=>{let p=h=>{r.parts.set(c.key,h),s.ask()},g=`parts of ${c.path||c.name}`;return i("div",{class:"am-below","data-key":"below"},c.children?i("ul",{},c.children.map(d)):k(s),c.paging&&R(c.paging,g,p,`; ${c.rest} more`))},d=c=>{let{key:p,path:g,name:h,size:b,about:S,count:M,nbytes:w}=c,ee=M>0&&r.parts.has(p),Y=r.why.has(g),Te=()=>{if(M===0&&g)return l(g);r.parts.delete(p)||a(O(c)),s.render()},Re={class:"am-why",title:"Remedies","aria-label":`Remedies for ${g}`,"aria-expanded":String(Y)};return i("li",{"data-key":p},i("div",{class:`am-part ${M?"":"am-leaf"}`,"data-part":g||h,title:g,onclick:Te},M>0?C(ee,`Parts of ${g||h}`,o(c)):C(Y,`Why ${g||h} is alive`,o(c)),i("span",{class:"am-label"},i("code",{},h),S&&i("span",{class:"am-muted"},` ${S}`)),M>0&&g&&v(!0,{...Re,onclick:()=>l(g)},"\u22EE"),i("span",{class:"am-share"},i("span",{style:`width: ${y(w,e.nbytes)}`})),i("span",{class:"am-holds"},b)),Y&&H(g,n,s),ee&&m(c))};return r.parts.has(e.key)||O(e).forEach(({key:c,children:p})=>p&&r.parts.set(c,0)),i("div",{class:"am-tree","data-key":"tree"},fe(e,c=>{a(c),s.render(o(c[c.length-1]??e))}),t.map(c=>i("div",{class:"am-muted am-note"},c)),e.count>0&&m(e))}var Ze=[["part","Parts"],["role","Roles"],["dtype","Dtypes"],["device","Devices"],["list","List"]];function ve(e,t,n){let r=n.state.page?.details.find(({root:a})=>a===e.name),s=t.mode==="list"?nt:tt;return i("div",{class:"am-inside","data-key":"inside"},(e.count>1||t.mode!=="part")&&et(t,n),r?[s(e,r,t,n),H(e.name,r,n)]:k(n))}function et(e,t){let n=(t.state.page?.devices.length??0)>1;return i("div",{class:"am-modes","data-key":"modes",role:"group","aria-label":"Show by"},Ze.filter(([r])=>r!=="device"||n||e.mode===r).map(([r,s])=>{let a=()=>{e.choose(r),t.ask()};return f({"data-key":r,"aria-pressed":String(e.mode===r),onclick:a},s)}))}function tt(e,t,n,r){return typeof t.tree=="string"?i("div",{class:"am-note"},$(t.tree,r)):t.tree?.by===n.mode?xe(t.tree,t,n,r):k(r)}function nt(e,t,n,r){let s=a=>{n.listPage=a,r.ask()};return e.paging?i("div",{"data-key":"list"},i("ul",{},e.buffers?.map(a=>rt(a,t,n,r))),R(e.paging,`buffers of ${e.label}`,s)):k(r)}function rt(e,t,n,r){let{id:s,path:a,size:o,library:l,type:m,devices:d,cell:u}=e,c=()=>L(n.why,s)?r.ask():r.render();return i("li",{"data-key":`buffer ${s}`,"data-buffer":s},i("div",{class:"am-buffer",onclick:c},C(n.why.has(s),`Why ${a} is alive`),i("code",{},a),i("span",{class:"am-holds"},o),i("span",{class:"am-about am-muted"},`${l} ${m} \xB7 ${d}`,u!==null&&[" \xB7 ",q(`cell ${u}`,u,r)])),n.why.has(s)&&H(s,t,r))}var ye=["traceback","output","garbage"],Z=8;function we(e,t){let n=({holder:r})=>ye.includes(r)?0:1;return[...e].sort((r,s)=>n(r)-n(s)).map(r=>at(r,t))}function at({holder:e,title:t,size:n,rows:r,paging:s},a){let{closedGroups:o,groupsInFull:l,pages:m}=a.expansion,d=h=>()=>{L(h,e),a.render()},u=h=>{m.set(e,h),a.ask()},c=!o.has(e),p=ye.includes(e)&&!l.has(e)&&r.length>Z,g=`Show ${(s.total-Z).toLocaleString("en")} more`;return i("section",{class:"am-group","data-key":`group ${e}`,"aria-label":t},i("div",{class:"am-group-title",onclick:d(o)},C(c,t),i("strong",{},_(e),t),i("strong",{class:"am-holds"},n)),c&&[i("ul",{},(p?r.slice(0,Z):r).map(h=>it(h,a))),p?i("div",{class:"am-pager"},f({class:"am-link",onclick:d(l)},g)):R(s,`roots of ${t}`,u)])}function it(e,t){let{expansion:n,freeing:r,state:s}=t,a=n.roots.get(e.name),o=()=>{n.roots.delete(e.name)?t.render():(n.roots.set(e.name,new I),t.ask())},l=e.parts||`${e.count.toLocaleString("en")} buffers, largest ${e.largest}`,m=[e.takes,e.python,e.count>1?l:e.largest].filter(Boolean).join("; ");return i("li",{"data-key":`root ${e.name}`,"data-root":e.name,"data-holder":e.holder},i("div",{class:"am-root",onclick:o},C(a!==void 0,`Buffers of ${e.label}`),i("span",{class:"am-name",title:e.label},i("code",{},q(e.label,e.cell,t)),e.growing&&D()),i("span",{class:"am-about am-muted",title:m},m),i("span",{class:"am-holds",title:"The bytes of its buffers"},e.holds),i("span",{class:"am-frees am-muted",title:"How much of that freeing it gives back"},e.frees&&`frees ${e.frees}`),e.freeable&&v(z(s),{class:"am-small am-row-action","data-key":`free ${e.name}`,"aria-label":`${e.label}: Free`,onclick:()=>r.ask(e.name)},"Free")),r.confirmation(e.name),a&&ve(e,a,t))}var ke=`.arraymem-view {
  --am-text: var(--jp-ui-font-color1, currentColor);
  --am-muted: var(--jp-ui-font-color2, #767676);
  --am-surface: var(--jp-layout-color1, transparent);
  --am-line: rgb(128 128 128 / 25%);
  --am-tint: rgb(128 128 128 / 10%);
  --am-accent: var(--jp-brand-color1, #1976d2);
  --am-warn: #e39b2d;
  --am-bad: #d6584f;
  --am-ink: rgb(255 255 255 / 55%);

  container-type: inline-size;
  color: var(--am-text);
  font: var(--jp-ui-font-size1, 13px) / 1.4 var(--jp-ui-font-family, system-ui, sans-serif);
  font-variant-numeric: tabular-nums;
}

.arraymem-live .arraymem-view {
  max-width: 860px;
  margin: 4px 0;
  border: 1px solid var(--am-line);
  border-radius: 6px;
}

.arraymem-live .am-body {
  max-height: 560px;
  overflow-y: auto;
}

.arraymem-view * {
  box-sizing: border-box;
}
.arraymem-view ul {
  margin: 0;
  padding: 0;
  list-style: none;
}
.arraymem-view strong {
  font-weight: 600;
}
.arraymem-view .am-muted {
  color: var(--am-muted);
}
.arraymem-view :focus-visible {
  outline: 2px solid var(--am-accent);
  outline-offset: 1px;
}

.arraymem-view :is(code, pre) {
  margin: 0;
  padding: 0;
  border: 0;
  background: none;
  color: inherit;
  font: 12px / 1.5 var(--jp-code-font-family, monospace);
  overflow-wrap: anywhere;
}

.arraymem-view [hidden] {
  display: none;
}

.am-spread {
  display: flex;
  justify-content: space-between;
  align-items: center;
  gap: 8px;
}

/* A short cell passes without a flicker. */
.arraymem-view:not([data-state='live']) .am-dated {
  opacity: 0.7;
  transition: opacity 0.2s 0.4s;
}

/* Controls */

.arraymem-view :is(button, select, input) {
  min-width: 0;
  height: 26px;
  border: 1px solid var(--jp-border-color1, var(--am-line));
  border-radius: 4px;
  background: var(--am-surface);
  color: inherit;
  font: inherit;
}

.arraymem-view button {
  flex: none;
  padding: 0 10px;
  cursor: pointer;
  white-space: nowrap;
}
.arraymem-view button:hover {
  border-color: var(--am-accent);
}
.arraymem-view .am-small {
  height: 22px;
  padding: 0 7px;
  font-size: 12px;
}
.arraymem-view button[aria-disabled='true'] {
  opacity: 0.45;
  cursor: default;
}

.arraymem-view .am-primary:not([aria-disabled='true']) {
  border-color: transparent;
  background: #1f6fbe;
  color: #fff;
  font-weight: 600;
}

.arraymem-view :is(.am-link, .am-disclosure) {
  height: auto;
  padding: 0;
  border: 0;
  background: none;
}
.arraymem-view .am-link {
  color: var(--jp-content-link-color, var(--am-accent));
}
.arraymem-view .am-link:hover {
  text-decoration: underline;
}
.arraymem-view .am-disclosure {
  width: 16px;
  height: 20px;
  color: var(--am-muted);
}

.am-disclosure::before {
  content: '';
  display: block;
  width: 5px;
  height: 5px;
  margin-left: 3px;
  border: solid currentColor;
  border-width: 0 1.5px 1.5px 0;
  transform: rotate(-45deg);
}

.am-disclosure[aria-expanded='true']::before {
  transform: rotate(45deg);
}

.am-badge {
  padding: 0 6px;
  border-radius: 8px;
  background: rgb(214 88 79 / 22%);
  font-size: 11px;
  white-space: nowrap;
}

.am-buttons {
  display: flex;
  gap: 5px;
}

.arraymem-view .am-note {
  margin: 0;
  padding: 4px 12px;
  font-size: 12px;
  overflow-wrap: anywhere;
}

.am-code {
  display: flex;
  flex-wrap: wrap;
  justify-content: end;
  align-items: start;
  gap: 3px 8px;
  margin-top: 3px;
  padding: 3px 3px 3px 7px;
  border: 1px solid var(--am-line);
  border-radius: 4px;
  background: var(--am-surface);
  color: var(--am-text);
}
.arraymem-view .am-code pre {
  flex: 1 1 auto;
  padding-top: 2px;
  white-space: pre-wrap;
}

/* Head */

.am-head {
  position: relative;
  padding: 8px 12px;
  border-bottom: 1px solid var(--am-line);
}
#arraymem-sidebar .am-head {
  position: sticky;
  top: 0;
  z-index: 2;
  max-height: 70vh;
  overflow-y: auto;
  background: var(--am-surface);
}
#arraymem-sidebar {
  scroll-padding-top: 90px;
}

.arraymem-view[aria-busy='true'] .am-head::after {
  content: '';
  position: absolute;
  inset: auto 0 0;
  height: 2px;
  background: linear-gradient(90deg, transparent, var(--am-accent), transparent) 0 / 40% no-repeat;
  opacity: 0;
  animation: am-wait 1.2s 0.25s linear infinite;
}
@keyframes am-wait {
  from {
    opacity: 1;
    background-position: -70%;
  }
  to {
    opacity: 1;
    background-position: 170%;
  }
}

.am-title {
  flex: 1;
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}

.am-state {
  --am-dot: var(--am-bad);
  color: var(--am-muted);
  font-size: 12px;
  white-space: nowrap;
}
.am-state::before {
  content: '';
  display: inline-block;
  width: 8px;
  height: 8px;
  margin-right: 5px;
  border-radius: 50%;
  background: var(--am-dot);
}
[data-state='live'] .am-state {
  --am-dot: #3fa45b;
}
[data-state='busy'] .am-state {
  --am-dot: var(--am-accent);
}
[data-state='old'] .am-state {
  --am-dot: var(--am-warn);
}

.am-headline {
  flex-direction: row-reverse;
  min-height: 37px;
  margin-top: 3px;
  overflow-wrap: anywhere;
}
.am-headline > div {
  flex: 1;
}
@container (max-width: 420px) {
  .am-headline {
    display: flow-root;
    min-height: 51px;
    margin-top: 6px;
    font-size: 12px;
  }
  .am-headline > button {
    float: right;
    margin-left: 8px;
  }
}

.am-confirm,
.am-result,
.am-refusal,
.am-failure {
  --am-edge: var(--am-bad);
  display: grid;
  gap: 6px;
  margin-top: 6px;
  padding: 6px 10px;
  border-left: 3px solid var(--am-edge);
  border-radius: 4px;
  background: color-mix(in srgb, var(--am-edge) 14%, transparent);
  overflow-wrap: anywhere;
}
.am-confirm {
  --am-edge: var(--am-warn);
}
.am-result {
  --am-edge: #3fa45b;
}
.arraymem-view [role='status'] {
  outline: none;
}
li > .am-confirm {
  margin: 2px 12px 8px;
}

.am-toolbar {
  display: flex;
  flex-wrap: wrap;
  gap: 5px;
  padding: 0 12px 10px;
  font-size: 12px;
}
.am-toolbar input {
  flex: 6 1 280px;
  padding: 0 7px;
}
.am-toolbar select {
  flex: 1 1 100px;
}
.am-limits {
  display: flex;
  flex: 1 0 100%;
  flex-wrap: wrap;
  gap: 5px;
}
.am-limits:empty {
  display: none;
}
.arraymem-view .am-chip {
  border-color: var(--am-warn);
  border-radius: 11px;
  background: color-mix(in srgb, var(--am-warn) 14%, transparent);
}
`;var $e=`/* Holders */

.am-fill-user {
  background: #3b82c4;
}
.am-fill-library {
  background:
    radial-gradient(var(--am-ink) 1px, transparent 1.5px) 0 0 / 4px 4px,
    #8b6fc0;
}
.am-fill-native {
  background: repeating-linear-gradient(90deg, var(--am-ink) 0 1px, transparent 1px 4px), #6b7f8c;
}
.am-fill-traceback {
  background:
    repeating-linear-gradient(45deg, var(--am-ink) 0 1px, transparent 1px 5px),
    repeating-linear-gradient(-45deg, var(--am-ink) 0 1px, transparent 1px 5px), #d6584f;
}
.am-fill-output {
  background: repeating-linear-gradient(-45deg, var(--am-ink) 0 2px, transparent 2px 6px), #e39b2d;
}
.am-fill-garbage {
  background: repeating-linear-gradient(0deg, var(--am-ink) 0 1px, transparent 1px 4px), #5aa469;
}
.am-fill-part-buffers {
  background: #1f8a8a;
}
.am-fill-part-python {
  background: repeating-linear-gradient(45deg, var(--am-ink) 0 1px, transparent 1px 4px), #c0609b;
}
.am-fill-part-code {
  background: repeating-linear-gradient(90deg, var(--am-ink) 0 1px, transparent 1px 7px), #7d7466;
}
.am-fill-part-spare {
  background: repeating-linear-gradient(0deg, var(--am-ink) 0 2px, transparent 2px 5px), #8fae3c;
}
.am-fill-part-other,
.am-fill-unknown {
  background: rgb(128 128 128 / 35%);
  box-shadow: inset 0 0 0 1px #888;
}

.am-swatch {
  display: inline-block;
  width: 11px;
  height: 11px;
  margin-right: 6px;
  border-radius: 2px;
  vertical-align: -1px;
}

/* Bars */

.am-figures {
  display: grid;
  grid-template-columns: minmax(0, 1fr);
  padding-bottom: 10px;
}
.am-device,
.am-chart {
  padding: 8px 12px 0;
}

.am-bar {
  display: flex;
  gap: 1px;
  height: 14px;
  margin: 3px 0 4px;
  overflow: hidden;
  border-radius: 4px;
  background: var(--am-tint);
}
.am-bar > span {
  min-width: 3px;
}

.am-legend {
  display: flex;
  flex-wrap: wrap;
  gap: 0 10px;
}
.am-legend,
.am-remark {
  font-size: 11px;
}
.am-legend .am-swatch {
  width: 9px;
  height: 9px;
  margin-right: 4px;
  vertical-align: 0;
}
.am-legend .am-muted {
  margin-right: 4px;
}

.am-warnings {
  grid-column: 1 / -1;
  background: color-mix(in srgb, var(--am-warn) 14%, transparent);
}
.am-tips {
  border-top: 1px solid var(--am-line);
}
:is(.am-warnings, .am-tips) > div {
  margin: 8px 12px;
  font-size: 12px;
  overflow-wrap: anywhere;
}

/* Chart */

.am-chart {
  --am-use: 58px;
}
.am-gauges {
  display: flex;
  flex-wrap: wrap;
  gap: 0 12px;
}
.arraymem-view .am-gauge {
  height: 20px;
  padding: 0;
  border-width: 0 0 2px;
  border-color: transparent;
  border-radius: 0;
  background: none;
}
.arraymem-view .am-gauge[aria-pressed='true']:not(:only-child) {
  border-color: var(--am-accent);
}

.am-plot {
  position: relative;
  display: flex;
  gap: 1px;
  margin-top: 2px;
}
.arraymem-view .am-column,
.am-running {
  display: grid;
  flex: 1 1 0;
  grid-template: var(--am-use) 18px 15px / minmax(0, 1fr);
  height: auto;
  padding: 0;
  border: 0;
  border-radius: 0;
  background: none;
}
.arraymem-view .am-column {
  max-width: 44px;
}
.am-running {
  flex: 1 0 40%;
}
.arraymem-view .am-column:hover {
  background: var(--am-tint);
}

.am-use,
.am-strip {
  position: relative;
  border-bottom: 1px solid var(--am-line);
}
.am-strip {
  margin-top: 3px;
}
:is(.am-use, .am-strip) > span {
  position: absolute;
  inset: auto 0 0;
}
.am-after {
  background: #7d93a8;
}
.am-peak {
  background: color-mix(in srgb, var(--am-warn) 55%, transparent);
}
.am-arrays {
  background: #1f8a8a;
}
.am-unmeasured {
  background: repeating-linear-gradient(135deg, #8888 0 1px, transparent 1px 4px);
}
.am-curve {
  height: 100%;
  background: var(--am-accent);
}
.am-number {
  justify-self: center;
  color: var(--am-muted);
  font-size: 10px;
  line-height: 15px;
  white-space: nowrap;
}

.am-limit {
  position: absolute;
  inset: 0 0 auto;
  height: var(--am-use);
  color: var(--am-muted);
  font-size: 10px;
  line-height: 11px;
  pointer-events: none;
}
.am-limit .am-near {
  border-bottom: 1px dashed var(--am-bad);
}
.am-course {
  flex-basis: 100%;
  color: var(--am-text);
}
.am-growing {
  margin-top: 4px;
}
.am-growing code {
  margin-left: 6px;
}

@container (min-width: 640px) {
  .am-figures:has(.am-bars + .am-chart) {
    grid-template-columns: minmax(0, 3fr) minmax(0, 2fr);
  }
}

@media (forced-colors: active) {
  .am-figures span,
  .am-icicle span,
  .am-swatch {
    forced-color-adjust: none;
  }
}
`;var Ee=`/* Rows: two lines when narrow, one when wide */

.am-group-title,
.am-root,
.am-buffer {
  display: grid;
  align-items: baseline;
  column-gap: 6px;
  padding: 3px 12px 3px 8px;
  cursor: pointer;
}
.am-group-title {
  grid-template: 'open name holds' / 12px minmax(0, 1fr) auto;
  border-top: 1px solid var(--am-line);
  background: var(--am-tint);
}
.am-root {
  grid-template: 'open name action holds' 'open about frees frees' / 12px minmax(0, 1fr) auto auto;
}
.am-buffer {
  grid-template: 'open name holds' 'open about about' / 12px minmax(0, 1fr) auto;
}
:is(.am-root, .am-buffer, .am-part):hover {
  background: var(--am-tint);
}
.am-disclosure {
  grid-area: open;
  align-self: start;
}
.am-name {
  grid-area: name;
  display: flex;
  flex-wrap: wrap;
  align-items: center;
  gap: 0 6px;
}
.am-about {
  grid-area: about;
  font-size: 11px;
}
.am-root .am-about {
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}
.am-holds {
  grid-area: holds;
  text-align: right;
  white-space: nowrap;
}
.am-frees {
  grid-area: frees;
  font-size: 11px;
  text-align: right;
  white-space: nowrap;
}
.arraymem-view .am-row-action {
  grid-area: action;
  justify-self: end;
  height: 20px;
  font-size: 11px;
}
.am-pager {
  display: flex;
  justify-content: center;
  align-items: center;
  gap: 8px;
  padding: 4px;
  font-size: 12px;
}

.am-reason {
  display: grid;
  grid-template-columns: minmax(0, 1fr);
  gap: 5px;
  overflow-wrap: anywhere;
  margin: 4px 12px 6px 8px;
  padding: 6px 8px;
  border-radius: 4px;
  background: var(--am-tint);
  font-size: 12px;
}

/* Inside a root */

.am-inside {
  margin: 0 0 6px 14px;
  border-left: 1px solid var(--am-line);
}
.arraymem-view .am-inside .am-note {
  padding-left: 8px;
  font-size: 11px;
}

.am-modes {
  display: flex;
  flex-wrap: wrap;
  gap: 2px;
  padding: 2px 12px 4px 8px;
}
.arraymem-view .am-modes button {
  height: 20px;
  padding: 0 7px;
  border-color: transparent;
  border-radius: 10px;
  background: none;
  color: var(--am-muted);
  font-size: 11px;
}
.arraymem-view .am-modes [aria-pressed='true'] {
  background: color-mix(in srgb, var(--am-accent) 20%, transparent);
  color: inherit;
}

.am-icicle {
  position: relative;
  height: calc(var(--levels) * 18px);
  margin: 0 12px 2px 8px;
}
.am-icicle > span {
  container-type: inline-size;
  position: absolute;
  top: calc(var(--level) * 18px);
  height: 17px;
  border-right: 1px solid transparent;
  border-radius: 2px;
  background: hsl(var(--hue) 62% 52% / calc(56% - var(--level) * 7%)) padding-box;
  font-size: 11px;
  line-height: 17px;
  cursor: pointer;
}
.am-icicle > .am-rest {
  background-image: repeating-linear-gradient(90deg, transparent 0 4px, #8882 4px 5px);
}
.am-icicle > span:hover {
  background-color: hsl(var(--hue) 62% 52% / 80%);
}
.am-icicle > span > span {
  display: block;
  padding: 0 3px;
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}
@container (max-width: 112px) {
  .am-icicle > span > span > span {
    display: none;
  }
}
@container (max-width: 34px) {
  .am-icicle > span > span {
    display: none;
  }
}

.am-part {
  position: relative;
  display: flex;
  align-items: center;
  gap: 2px;
  padding: 0 12px 0 4px;
  font-size: 12px;
  cursor: pointer;
}
.am-below .am-below {
  margin-left: 9px;
}
.am-label {
  flex: 1;
  min-width: 0;
  overflow: hidden;
  font-size: 11px;
  text-overflow: ellipsis;
  white-space: nowrap;
}
.am-leaf .am-disclosure::before {
  width: 4px;
  height: 4px;
  margin-left: 4px;
  border-width: 2px;
  border-radius: 50%;
  opacity: 0.5;
}
.am-part .am-holds {
  min-width: 58px;
}
.am-share {
  flex: none;
  width: 10cqw;
  height: 6px;
  margin: 0 4px;
  border-radius: 3px;
  background: var(--am-tint);
}
.am-share > span {
  display: block;
  height: 100%;
  border-radius: 3px;
  background: #3b82c4;
}
.arraymem-view .am-why {
  position: absolute;
  right: 0;
  width: 12px;
  height: 18px;
  padding: 0;
  border: 0;
  background: none;
  color: var(--am-muted);
}
.arraymem-view .am-why:is(:hover, [aria-expanded='true']) {
  background: var(--am-line);
  color: inherit;
}

@container (min-width: 560px) {
  .am-root {
    grid-template:
      'open name about action frees holds' / 12px minmax(0, 2fr) minmax(0, 3fr)
      44px 96px minmax(68px, auto);
  }
  .am-buffer {
    grid-template: 'open name about holds' / 12px minmax(0, 1fr) minmax(0, 1fr) 68px;
  }
  .am-about,
  .am-frees {
    font-size: 12px;
  }
}
`;var ct=200,dt=[["holds","Largest first"],["frees","Most freed first"],["newest","Newest first"],["name","By name"]],U=class{constructor(t){this.change=t;this.search=i("input",{type:"search",placeholder:"Search names, paths, dtypes, devices","aria-label":"Search"});this.sort=i("select",{"aria-label":"Sort"});this.filters={holders:i("select",{"aria-label":"Holder"}),devices:i("select",{"aria-label":"Device"}),libraries:i("select",{"aria-label":"Library"})};this.remarks=i("div",{class:"am-limits"});let n=0;this.search.oninput=()=>{window.clearTimeout(n),n=window.setTimeout(()=>t({search:this.search.value}),ct)},this.sort.onchange=()=>t({sort:this.sort.value});for(let[s,a]of Object.entries(this.filters))a.onchange=()=>t({[s]:a.value?a.value.split(","):[]});let r=[...Object.values(this.filters),this.sort];this.node=i("div",{class:"am-toolbar"},this.search,r,this.remarks)}show(t,n,r){let s=o=>o.map(l=>[l,l]),a=(o,l,m)=>{Ce(this.filters[o],[["",l],...m],n[o].join(","));let d=m.length<2&&n[o].length===0;this.filters[o].hidden=d&&document.activeElement!==this.filters[o]};a("holders","All holders",t.holders),a("devices","All devices",s(t.deviceNames)),a("libraries","All libraries",s(t.libraries)),Ce(this.sort,dt,n.sort),E(this.remarks,t.limits.map(({field:o,label:l})=>f({...{class:"am-small am-chip","data-key":o,onclick:()=>this.change({[o]:0})},"aria-label":`${l}: clear`},`${l} \xD7`)),r)}};function Ce(e,t,n){let s=t.some(([a])=>a===n)?t:[...t,[n,n]];E(e,s.map(([a,o])=>i("option",{value:a,"data-key":a},o))),e.value!==n&&(e.value=n)}var V=class{constructor(t,n,r){this.session=t;this.host=n;this.head=i("div",{class:"am-head"});this.figures=i("div",{class:"am-figures"});this.body=i("div",{class:"am-body am-dated"});this.title="Live arrays";this.isNarrowing=!1;this.expansion=new K(r),this.freeing=new Q(t,s=>this.render(s)),this.toolbar=new U(s=>{this.expansion.narrow(s),this.isNarrowing=!0,t.want()}),this.node=i("div",{class:"arraymem-view tex2jax_ignore mathjax_ignore"},i("style",{},ke+$e+Ee),this.head,this.figures,this.toolbar.node,this.body),this.dispose=he(this.node,()=>this.freeing.cancel()),t.query=()=>this.expansion.query(),t.onChange=()=>this.render(),this.render()}setTitle(t){this.title=t||"Live arrays",this.render()}render(t){let n=document.activeElement,r=this.node.contains(n);this.draw();let a=(t?[...this.node.querySelectorAll("[data-key]")]:[]).find(o=>o.dataset.key===t);a&&(r||n?.contains(this.node))?a.focus():r&&n instanceof HTMLElement&&n!==document.activeElement&&n.focus({preventScroll:!0})}draw(){let{session:t,expansion:n}=this,{state:r,isWaiting:s}=t,{page:a}=r,o=this.context();x(r)||this.freeing.forget(),this.isNarrowing&&(this.isNarrowing=s||!x(r)),this.node.dataset.state=r.status.kind,this.node.setAttribute("aria-busy",String(s)),E(this.head,ue(this.title,()=>t.refresh(),o));let l=[r.status.kind==="old"&&t.pace.notice,...a?.warnings??[]];E(this.figures,Se("am-warnings",l,o),a&&i("div",{class:"am-bars am-dated","data-key":"bars"},ce(a)),de(o)),this.toolbar.node.hidden=!a||!(Me(a)||this.isNarrowed()),a&&this.toolbar.show(a,n.narrowing,this.isNarrowing?k(o):null),E(this.body,a&&this.lists(a,o))}lists(t,n){let r=t.groups.length===0&&Me(t),s=t.notes.filter(l=>!t.warnings.includes(l)),a=n.state.status.kind==="live",o=t.limits.length?" within the limit above":"";return[...we(t.groups,n),r&&i("p",{class:"am-muted am-note"},`No buffer matches${o}.`),Se("am-tips",[...t.tips,...s,a&&this.session.pace.notice],n)]}isNarrowed(){let{search:t,holders:n,devices:r,libraries:s}=this.expansion.narrowing;return[t,n,r,s].some(a=>a.length>0)}context(){let{session:t,expansion:n,freeing:r}=this,s=this.host();return{state:t.state,expansion:n,freeing:r,host:s,render:a=>this.render(a),ask:()=>t.want(),reveal:a=>{let o=t.state.page?.places[a];if(s&&o&&!s.reveal(a,o)){let l=`Cell ${a} is not in this document.`;t.dispatch({kind:"message",message:{kind:"refusal",text:l}})}}}}};function Se(e,t,n){let r=t.map(s=>s&&i("div",{},$(s,n)));return r.some(Boolean)&&i("div",{class:e,"data-key":e},r)}function Me(e){return e.groups.length>0||e.libraries.length>0}var mt=150;function pt({model:e,el:t}){let{token:n,query:r,page:s}=e.get("start"),a=!1,o=!1,l=w=>e.send(w),m=new j({send:l,follows:()=>a,settleMs:mt,page:s}),d=new V(m,()=>te(t),r),u=`.${CSS.escape(n)}`,c=`${u}, .jp-OutputArea-child:has(${u}) { display: none !important; }`,p=i("div",{class:"arraymem-live"},i("style",{},c),d.node),g=new IntersectionObserver(w=>{a=w[w.length-1]?.isIntersecting??!1});g.observe(p);let h=()=>{!p.parentNode&&x(m.state)&&(t.append(p),d.render())},b=()=>{o=!0,m.dispatch({kind:"absent",cause:"gone"})},S=e.widget_manager?.kernel,M=S?.connectionStatusChanged&&ne(S,w=>{o||w==="dead"||w==="restarted"?b():w==="lost"?m.dispatch({kind:"lost"}):(m.dispatch({kind:"connecting"}),m.greet().then(h))});return e.on("msg:custom",w=>{m.receive(w),h()}),e.on("comm_live_update",b),m.greet().then(h),()=>{b(),M?.(),g.disconnect(),d.dispose(),p.remove()}}var Qn={render:pt};export{Qn as default};
